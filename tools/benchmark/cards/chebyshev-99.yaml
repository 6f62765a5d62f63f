# The data of configs/global.yaml with 14 Chebyshev terms in each flavour, whose priors narrow like 2/k.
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
  g:
    A: sum_rule
    B: Bg
    C: Cg
    chebyshev: [g1, g2, g3, g4, g5, g6, g7, g8, g9, g10, g11, g12, g13, g14]
  uv:
    A: sum_rule
    B: Buv
    C: Cuv
    chebyshev: [uv1, uv2, uv3, uv4, uv5, uv6, uv7, uv8, uv9, uv10, uv11, uv12, uv13, uv14]
  dv:
    A: sum_rule
    B: Bdv
    C: Cdv
    chebyshev: [dv1, dv2, dv3, dv4, dv5, dv6, dv7, dv8, dv9, dv10, dv11, dv12, dv13, dv14]
  ubar:
    A: Aubar
    B: Bubar
    C: Cubar
    chebyshev: [ub1, ub2, ub3, ub4, ub5, ub6, ub7, ub8, ub9, ub10, ub11, ub12, ub13, ub14]
  dbar:
    A: Adbar
    B: Bdbar
    C: Cdbar
    chebyshev: [db1, db2, db3, db4, db5, db6, db7, db8, db9, db10, db11, db12, db13, db14]
  s:
    A: As
    B: Bs
    C: Cs
    chebyshev: [s1, s2, s3, s4, s5, s6, s7, s8, s9, s10, s11, s12, s13, s14]

parameters:
  Bg:    {start: 0.0, prior: {kind: normal, mean: 0.0, sd: 0.2}}
  Cg:    {start: 6.0, prior: {kind: log_normal, median: 6.0, sigma: 0.5}}
  g1:    {start: 0.0, prior: {kind: normal, mean: 0.0, sd: 1.0}}
  g2:    {start: 0.0, prior: {kind: normal, mean: 0.0, sd: 1.0}}
  g3:    {start: 0.0, prior: {kind: normal, mean: 0.0, sd: 0.67}}
  g4:    {start: 0.0, prior: {kind: normal, mean: 0.0, sd: 0.5}}
  g5:    {start: 0.0, prior: {kind: normal, mean: 0.0, sd: 0.4}}
  g6:    {start: 0.0, prior: {kind: normal, mean: 0.0, sd: 0.33}}
  g7:    {start: 0.0, prior: {kind: normal, mean: 0.0, sd: 0.29}}
  g8:    {start: 0.0, prior: {kind: normal, mean: 0.0, sd: 0.25}}
  g9:    {start: 0.0, prior: {kind: normal, mean: 0.0, sd: 0.22}}
  g10:   {start: 0.0, prior: {kind: normal, mean: 0.0, sd: 0.2}}
  g11:   {start: 0.0, prior: {kind: normal, mean: 0.0, sd: 0.18}}
  g12:   {start: 0.0, prior: {kind: normal, mean: 0.0, sd: 0.17}}
  g13:   {start: 0.0, prior: {kind: normal, mean: 0.0, sd: 0.15}}
  g14:   {start: 0.0, prior: {kind: normal, mean: 0.0, sd: 0.14}}
  Buv:   {start: 0.7, prior: {kind: log_normal, median: 0.7, sigma: 0.4}}
  Cuv:   {start: 3.0, prior: {kind: log_normal, median: 3.0, sigma: 0.5}}
  uv1:   {start: 0.0, prior: {kind: normal, mean: 0.0, sd: 1.0}}
  uv2:   {start: 0.0, prior: {kind: normal, mean: 0.0, sd: 1.0}}
  uv3:   {start: 0.0, prior: {kind: normal, mean: 0.0, sd: 0.67}}
  uv4:   {start: 0.0, prior: {kind: normal, mean: 0.0, sd: 0.5}}
  uv5:   {start: 0.0, prior: {kind: normal, mean: 0.0, sd: 0.4}}
  uv6:   {start: 0.0, prior: {kind: normal, mean: 0.0, sd: 0.33}}
  uv7:   {start: 0.0, prior: {kind: normal, mean: 0.0, sd: 0.29}}
  uv8:   {start: 0.0, prior: {kind: normal, mean: 0.0, sd: 0.25}}
  uv9:   {start: 0.0, prior: {kind: normal, mean: 0.0, sd: 0.22}}
  uv10:  {start: 0.0, prior: {kind: normal, mean: 0.0, sd: 0.2}}
  uv11:  {start: 0.0, prior: {kind: normal, mean: 0.0, sd: 0.18}}
  uv12:  {start: 0.0, prior: {kind: normal, mean: 0.0, sd: 0.17}}
  uv13:  {start: 0.0, prior: {kind: normal, mean: 0.0, sd: 0.15}}
  uv14:  {start: 0.0, prior: {kind: normal, mean: 0.0, sd: 0.14}}
  Bdv:   {start: 0.7, prior: {kind: log_normal, median: 0.7, sigma: 0.4}}
  Cdv:   {start: 4.0, prior: {kind: log_normal, median: 4.0, sigma: 0.5}}
  dv1:   {start: 0.0, prior: {kind: normal, mean: 0.0, sd: 1.0}}
  dv2:   {start: 0.0, prior: {kind: normal, mean: 0.0, sd: 1.0}}
  dv3:   {start: 0.0, prior: {kind: normal, mean: 0.0, sd: 0.67}}
  dv4:   {start: 0.0, prior: {kind: normal, mean: 0.0, sd: 0.5}}
  dv5:   {start: 0.0, prior: {kind: normal, mean: 0.0, sd: 0.4}}
  dv6:   {start: 0.0, prior: {kind: normal, mean: 0.0, sd: 0.33}}
  dv7:   {start: 0.0, prior: {kind: normal, mean: 0.0, sd: 0.29}}
  dv8:   {start: 0.0, prior: {kind: normal, mean: 0.0, sd: 0.25}}
  dv9:   {start: 0.0, prior: {kind: normal, mean: 0.0, sd: 0.22}}
  dv10:  {start: 0.0, prior: {kind: normal, mean: 0.0, sd: 0.2}}
  dv11:  {start: 0.0, prior: {kind: normal, mean: 0.0, sd: 0.18}}
  dv12:  {start: 0.0, prior: {kind: normal, mean: 0.0, sd: 0.17}}
  dv13:  {start: 0.0, prior: {kind: normal, mean: 0.0, sd: 0.15}}
  dv14:  {start: 0.0, prior: {kind: normal, mean: 0.0, sd: 0.14}}
  Aubar: {start: 0.15, prior: {kind: log_normal, median: 0.15, sigma: 1.0}}
  Bubar: {start: -0.1, prior: {kind: normal, mean: -0.1, sd: 0.2}}
  Cubar: {start: 7.0, prior: {kind: log_normal, median: 7.0, sigma: 0.5}}
  ub1:   {start: 0.0, prior: {kind: normal, mean: 0.0, sd: 1.0}}
  ub2:   {start: 0.0, prior: {kind: normal, mean: 0.0, sd: 1.0}}
  ub3:   {start: 0.0, prior: {kind: normal, mean: 0.0, sd: 0.67}}
  ub4:   {start: 0.0, prior: {kind: normal, mean: 0.0, sd: 0.5}}
  ub5:   {start: 0.0, prior: {kind: normal, mean: 0.0, sd: 0.4}}
  ub6:   {start: 0.0, prior: {kind: normal, mean: 0.0, sd: 0.33}}
  ub7:   {start: 0.0, prior: {kind: normal, mean: 0.0, sd: 0.29}}
  ub8:   {start: 0.0, prior: {kind: normal, mean: 0.0, sd: 0.25}}
  ub9:   {start: 0.0, prior: {kind: normal, mean: 0.0, sd: 0.22}}
  ub10:  {start: 0.0, prior: {kind: normal, mean: 0.0, sd: 0.2}}
  ub11:  {start: 0.0, prior: {kind: normal, mean: 0.0, sd: 0.18}}
  ub12:  {start: 0.0, prior: {kind: normal, mean: 0.0, sd: 0.17}}
  ub13:  {start: 0.0, prior: {kind: normal, mean: 0.0, sd: 0.15}}
  ub14:  {start: 0.0, prior: {kind: normal, mean: 0.0, sd: 0.14}}
  Adbar: {start: 0.15, prior: {kind: log_normal, median: 0.15, sigma: 1.0}}
  Bdbar: {start: -0.1, prior: {kind: normal, mean: -0.1, sd: 0.2}}
  Cdbar: {start: 7.0, prior: {kind: log_normal, median: 7.0, sigma: 0.5}}
  db1:   {start: 0.0, prior: {kind: normal, mean: 0.0, sd: 1.0}}
  db2:   {start: 0.0, prior: {kind: normal, mean: 0.0, sd: 1.0}}
  db3:   {start: 0.0, prior: {kind: normal, mean: 0.0, sd: 0.67}}
  db4:   {start: 0.0, prior: {kind: normal, mean: 0.0, sd: 0.5}}
  db5:   {start: 0.0, prior: {kind: normal, mean: 0.0, sd: 0.4}}
  db6:   {start: 0.0, prior: {kind: normal, mean: 0.0, sd: 0.33}}
  db7:   {start: 0.0, prior: {kind: normal, mean: 0.0, sd: 0.29}}
  db8:   {start: 0.0, prior: {kind: normal, mean: 0.0, sd: 0.25}}
  db9:   {start: 0.0, prior: {kind: normal, mean: 0.0, sd: 0.22}}
  db10:  {start: 0.0, prior: {kind: normal, mean: 0.0, sd: 0.2}}
  db11:  {start: 0.0, prior: {kind: normal, mean: 0.0, sd: 0.18}}
  db12:  {start: 0.0, prior: {kind: normal, mean: 0.0, sd: 0.17}}
  db13:  {start: 0.0, prior: {kind: normal, mean: 0.0, sd: 0.15}}
  db14:  {start: 0.0, prior: {kind: normal, mean: 0.0, sd: 0.14}}
  As:    {start: 0.08, prior: {kind: log_normal, median: 0.08, sigma: 1.0}}
  Bs:    {start: -0.1, prior: {kind: normal, mean: -0.1, sd: 0.2}}
  Cs:    {start: 7.0, prior: {kind: log_normal, median: 7.0, sigma: 0.5}}
  s1:    {start: 0.0, prior: {kind: normal, mean: 0.0, sd: 1.0}}
  s2:    {start: 0.0, prior: {kind: normal, mean: 0.0, sd: 1.0}}
  s3:    {start: 0.0, prior: {kind: normal, mean: 0.0, sd: 0.67}}
  s4:    {start: 0.0, prior: {kind: normal, mean: 0.0, sd: 0.5}}
  s5:    {start: 0.0, prior: {kind: normal, mean: 0.0, sd: 0.4}}
  s6:    {start: 0.0, prior: {kind: normal, mean: 0.0, sd: 0.33}}
  s7:    {start: 0.0, prior: {kind: normal, mean: 0.0, sd: 0.29}}
  s8:    {start: 0.0, prior: {kind: normal, mean: 0.0, sd: 0.25}}
  s9:    {start: 0.0, prior: {kind: normal, mean: 0.0, sd: 0.22}}
  s10:   {start: 0.0, prior: {kind: normal, mean: 0.0, sd: 0.2}}
  s11:   {start: 0.0, prior: {kind: normal, mean: 0.0, sd: 0.18}}
  s12:   {start: 0.0, prior: {kind: normal, mean: 0.0, sd: 0.17}}
  s13:   {start: 0.0, prior: {kind: normal, mean: 0.0, sd: 0.15}}
  s14:   {start: 0.0, prior: {kind: normal, mean: 0.0, sd: 0.14}}

replicas: {count: 0}
