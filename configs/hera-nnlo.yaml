# HERA I+II with the charm and bottom cross sections, at NNLO with massive quarks.
data:
  sets:
    - HERA_NC_318GEV_EP-SIGMARED
    - HERA_NC_300GEV_EP-SIGMARED
    - HERA_NC_251GEV_EP-SIGMARED
    - HERA_NC_225GEV_EP-SIGMARED
    - HERA_NC_318GEV_EM-SIGMARED
    - HERA_CC_318GEV_EP-SIGMARED
    - HERA_CC_318GEV_EM-SIGMARED
    - HERA_NC_318GEV_EAVG_CHARM-SIGMARED
    - HERA_NC_318GEV_EAVG_BOTTOM-SIGMARED
  cuts: {q2_min: 10.0}

theory:
  order: NNLO
  scheme: FONLL-C
  q0_squared: 1.4
  alpha_s: 0.118
  m_charm: 1.43
  m_bottom: 4.5

pdfs:
  g:    {A: sum_rule, B: Bg, C: Cg}
  uv:   {A: sum_rule, B: Buv, C: Cuv, E: Euv}
  dv:   {A: sum_rule, B: Buv, C: Cdv}
  ubar: {A: ADbar * (1 - fs), B: BDbar, C: CUbar}
  dbar: {A: ADbar * (1 - fs), B: BDbar, C: CDbar}
  s:    {A: ADbar * fs, B: BDbar, C: CDbar}

parameters:
  Bg:    {start: 0.3}
  Cg:    {start: 6.0}
  Buv:   {start: 0.8}
  Cuv:   {start: 4.5}
  Euv:   {start: 10.0}
  Cdv:   {start: 4.0}
  CUbar: {start: 4.0, max: 30}
  ADbar: {start: 0.25}
  BDbar: {start: -0.1}
  CDbar: {start: 5.0, max: 30}
  fs: 0.4
