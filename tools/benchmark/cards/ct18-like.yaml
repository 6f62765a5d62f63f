# The data of configs/global.yaml in the form of CT18 (arXiv:1912.10053), with no parameter tied to another.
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
    - {name: BCDMS_NC_NOTFIXED_P_EM-F2, variant: legacy_dw}
    - {name: BCDMS_NC_NOTFIXED_D_EM-F2, variant: legacy_dw}
    - {name: SLAC_NC_NOTFIXED_P_EM-F2, variant: legacy_dw}
    - {name: SLAC_NC_NOTFIXED_D_EM-F2, variant: legacy_dw}
    - {name: NMC_NC_NOTFIXED_EM-F2, variant: legacy_dw}
    - {name: NMC_NC_NOTFIXED_P_EM-SIGMARED, variant: legacy}
    - {name: DYE605_Z0_38P8GEV_DW_PXSEC, cuts: {m2_max: 120}}
    - {name: DYE866_Z0_800GEV_PXSEC, cuts: {y_max: 1.66, m2_max: 120}}
    - DYE866_Z0_800GEV_DW_RATIO_PDXSECRATIO
    - {name: ATLAS_DY_7TEV_36PB_ETA, variant: legacy}
    - CMS_WPWM_7TEV_ELECTRON_ASY
    - D0_Z0_1P96TEV_ZRAP
  cuts: {q2_min: 5.0, w2_min: 15.0}
  grids: grids/

theory:
  order: NLO
  scheme: FONLL-B
  q0_squared: 1.9
  alpha_s: 0.118
  m_charm: 1.43
  m_bottom: 4.5
  target_mass_corrections: true

pdfs:
  g:    {A: sum_rule, B: Bg, C: Cg, bernstein: [g0, g1, g2, 1]}
  uv:   {A: sum_rule, B: Buv, C: Cuv, bernstein: [uv0, uv1, uv2, uv3, 1]}
  dv:   {A: sum_rule, B: Bdv, C: Cdv, bernstein: [dv0, dv1, dv2, dv3, 1]}
  ubar: {A: Aubar, B: Bubar, C: Cubar, bernstein: [1, ubar1, ubar2, ubar3, ubar4, ubar5], stretch: 4}
  dbar: {A: Adbar, B: Bdbar, C: Cdbar, bernstein: [1, dbar1, dbar2, dbar3, dbar4, dbar5], stretch: 4}
  s:    {A: As, B: Bs, C: Cs, bernstein: [1, s1, s2, s3, s4, s5], stretch: 4}

parameters:
  Bg:    {start: 0.0, prior: {kind: normal, mean: 0.0, sd: 0.3}}
  Cg:    {start: 6.0, prior: {kind: log_normal, median: 6.0, sigma: 0.5}}
  g0:    {start: 1.0, prior: {kind: normal, mean: 1.0, sd: 3.0}}
  g1:    {start: 1.0, prior: {kind: normal, mean: 1.0, sd: 3.0}}
  g2:    {start: 1.0, prior: {kind: normal, mean: 1.0, sd: 3.0}}
  Buv:   {start: 0.7, prior: {kind: log_normal, median: 0.7, sigma: 0.4}}
  Cuv:   {start: 3.0, prior: {kind: log_normal, median: 3.0, sigma: 0.5}}
  uv0:   {start: 1.0, prior: {kind: normal, mean: 1.0, sd: 3.0}}
  uv1:   {start: 1.0, prior: {kind: normal, mean: 1.0, sd: 3.0}}
  uv2:   {start: 1.0, prior: {kind: normal, mean: 1.0, sd: 3.0}}
  uv3:   {start: 1.0, prior: {kind: normal, mean: 1.0, sd: 3.0}}
  Bdv:   {start: 0.7, prior: {kind: log_normal, median: 0.7, sigma: 0.4}}
  Cdv:   {start: 4.0, prior: {kind: log_normal, median: 4.0, sigma: 0.5}}
  dv0:   {start: 1.0, prior: {kind: normal, mean: 1.0, sd: 3.0}}
  dv1:   {start: 1.0, prior: {kind: normal, mean: 1.0, sd: 3.0}}
  dv2:   {start: 1.0, prior: {kind: normal, mean: 1.0, sd: 3.0}}
  dv3:   {start: 1.0, prior: {kind: normal, mean: 1.0, sd: 3.0}}
  Aubar: {start: 0.15, prior: {kind: log_normal, median: 0.15, sigma: 1.0}}
  Bubar: {start: -0.1, prior: {kind: normal, mean: -0.1, sd: 0.2}}
  Cubar: {start: 7.0, prior: {kind: log_normal, median: 7.0, sigma: 0.5}}
  ubar1: {start: 1.0, prior: {kind: normal, mean: 1.0, sd: 1.0}}
  ubar2: {start: 1.0, prior: {kind: normal, mean: 1.0, sd: 1.0}}
  ubar3: {start: 1.0, prior: {kind: normal, mean: 1.0, sd: 1.0}}
  ubar4: {start: 1.0, prior: {kind: normal, mean: 1.0, sd: 1.0}}
  ubar5: {start: 1.0, prior: {kind: normal, mean: 1.0, sd: 1.0}}
  Adbar: {start: 0.15, prior: {kind: log_normal, median: 0.15, sigma: 1.0}}
  Bdbar: {start: -0.1, prior: {kind: normal, mean: -0.1, sd: 0.2}}
  Cdbar: {start: 7.0, prior: {kind: log_normal, median: 7.0, sigma: 0.5}}
  dbar1: {start: 1.0, prior: {kind: normal, mean: 1.0, sd: 1.0}}
  dbar2: {start: 1.0, prior: {kind: normal, mean: 1.0, sd: 1.0}}
  dbar3: {start: 1.0, prior: {kind: normal, mean: 1.0, sd: 1.0}}
  dbar4: {start: 1.0, prior: {kind: normal, mean: 1.0, sd: 1.0}}
  dbar5: {start: 1.0, prior: {kind: normal, mean: 1.0, sd: 1.0}}
  As:    {start: 0.08, prior: {kind: log_normal, median: 0.08, sigma: 1.0}}
  Bs:    {start: -0.1, prior: {kind: normal, mean: -0.1, sd: 0.2}}
  Cs:    {start: 7.0, prior: {kind: log_normal, median: 7.0, sigma: 0.5}}
  s1:    {start: 1.0, prior: {kind: normal, mean: 1.0, sd: 1.0}}
  s2:    {start: 1.0, prior: {kind: normal, mean: 1.0, sd: 1.0}}
  s3:    {start: 1.0, prior: {kind: normal, mean: 1.0, sd: 1.0}}
  s4:    {start: 1.0, prior: {kind: normal, mean: 1.0, sd: 1.0}}
  s5:    {start: 1.0, prior: {kind: normal, mean: 1.0, sd: 1.0}}

replicas: {count: 0}
