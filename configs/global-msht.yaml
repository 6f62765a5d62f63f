# The data of global.yaml in the form of MSHT20 (arXiv:2012.04684), with weak priors. The grids are in
# data/grids/400 of the repository NNPDF/theories: point data.grids at them.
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
  uv: {A: sum_rule, B: Buv, C: Cuv, chebyshev: [uv1, uv2, uv3, uv4, uv5, uv6]}
  dv: {A: sum_rule, B: Bdv, C: Cdv, chebyshev: [dv1, dv2, dv3, dv4, dv5, dv6]}
  2 * (ubar + dbar) + s + sbar: {A: AS, B: BS, C: CS, chebyshev: [S1, S2, S3, S4, S5, S6]}
  s + sbar: {A: Asp, B: BS, C: Csp, chebyshev: [sp1, sp2, sp3, sp4, sp5, sp6]}
  s - sbar:  # A x^B (1-x)^C (1 - x / x0), where the sum rule fixes x0
    - {A: Asm, B: Bsm, C: Csm}
    - {A: sum_rule, B: Bsm + 1, C: Csm}
  dbar / ubar: {A: Arho, B: 0, C: Crho, chebyshev: [rho1, rho2, rho3, rho4, rho5, rho6]}
  g:
    - {A: sum_rule, B: Bg, C: Cg, chebyshev: [g1, g2, g3, g4]}
    - {A: Agp, B: Bgp, C: Cgp}

# Every prior is proper. The start values are near the minimum.
parameters:
  Buv:  {start: 0.821, prior: {kind: log_normal, median: 0.7, sigma: 0.4}}
  Cuv:  {start: 3.087, prior: {kind: log_normal, median: 3.0, sigma: 0.5}}
  uv1:  {start: 0.477, prior: {kind: normal, mean: 0.0, sd: 1.0}}
  uv2:  {start: 0.229, prior: {kind: normal, mean: 0.0, sd: 1.0}}
  uv3:  {start: 0.322, prior: {kind: normal, mean: 0.0, sd: 1.0}}
  uv4:  {start: 0.177, prior: {kind: normal, mean: 0.0, sd: 1.0}}
  uv5:  {start: 0.06, prior: {kind: normal, mean: 0.0, sd: 1.0}}
  uv6:  {start: 0.037, prior: {kind: normal, mean: 0.0, sd: 1.0}}
  Bdv:  {start: 0.609, prior: {kind: log_normal, median: 0.7, sigma: 0.4}}
  Cdv:  {start: 3.058, prior: {kind: log_normal, median: 4.0, sigma: 0.5}}
  dv1:  {start: 0.277, prior: {kind: normal, mean: 0.0, sd: 1.0}}
  dv2:  {start: -0.284, prior: {kind: normal, mean: 0.0, sd: 1.0}}
  dv3:  {start: -0.105, prior: {kind: normal, mean: 0.0, sd: 1.0}}
  dv4:  {start: 0.369, prior: {kind: normal, mean: 0.0, sd: 1.0}}
  dv5:  {start: -0.123, prior: {kind: normal, mean: 0.0, sd: 1.0}}
  dv6:  {start: 0.086, prior: {kind: normal, mean: 0.0, sd: 1.0}}
  AS:   {start: 0.47, prior: {kind: log_normal, median: 0.8, sigma: 1.0}}
  BS:   {start: -0.146, prior: {kind: normal, mean: -0.1, sd: 0.2}}
  CS:   {start: 5.085, prior: {kind: log_normal, median: 7.0, sigma: 0.5}}
  S1:   {start: 0.382, prior: {kind: normal, mean: 0.0, sd: 1.0}}
  S2:   {start: 0.108, prior: {kind: normal, mean: 0.0, sd: 1.0}}
  S3:   {start: -0.633, prior: {kind: normal, mean: 0.0, sd: 1.0}}
  S4:   {start: 0.173, prior: {kind: normal, mean: 0.0, sd: 1.0}}
  S5:   {start: -0.014, prior: {kind: normal, mean: 0.0, sd: 1.0}}
  S6:   {start: -0.047, prior: {kind: normal, mean: 0.0, sd: 1.0}}
  Asp:  {start: 0.12, prior: {kind: log_normal, median: 0.16, sigma: 1.0}}
  Csp:  {start: 4.037, prior: {kind: log_normal, median: 7.0, sigma: 0.5}}
  sp1:  {start: -0.168, prior: {kind: normal, mean: 0.0, sd: 1.0}}
  sp2:  {start: 0.082, prior: {kind: normal, mean: 0.0, sd: 1.0}}
  sp3:  {start: 0.073, prior: {kind: normal, mean: 0.0, sd: 1.0}}
  sp4:  {start: -0.689, prior: {kind: normal, mean: 0.0, sd: 1.0}}
  sp5:  {start: -0.542, prior: {kind: normal, mean: 0.0, sd: 1.0}}
  sp6:  {start: 0.203, prior: {kind: normal, mean: 0.0, sd: 1.0}}
  Asm:  {start: -0.007, prior: {kind: normal, mean: 0.0, sd: 0.02}}
  Bsm:  {start: 0.447, prior: {kind: log_normal, median: 0.5, sigma: 0.3}}
  Csm:  {start: 6.831, prior: {kind: log_normal, median: 8.0, sigma: 0.4}}
  Arho: {start: 1.029, prior: {kind: log_normal, median: 1.2, sigma: 0.5}}
  Crho: {start: 1.269, prior: {kind: log_normal, median: 2.0, sigma: 0.7}}
  rho1: {start: 0.006, prior: {kind: normal, mean: 0.0, sd: 1.0}}
  rho2: {start: -0.334, prior: {kind: normal, mean: 0.0, sd: 1.0}}
  rho3: {start: -0.322, prior: {kind: normal, mean: 0.0, sd: 1.0}}
  rho4: {start: 0.035, prior: {kind: normal, mean: 0.0, sd: 1.0}}
  rho5: {start: 0.078, prior: {kind: normal, mean: 0.0, sd: 1.0}}
  rho6: {start: -0.23, prior: {kind: normal, mean: 0.0, sd: 1.0}}
  Bg:   {start: 0.112, prior: {kind: normal, mean: 0.0, sd: 0.2}}
  Cg:   {start: 4.159, prior: {kind: log_normal, median: 6.0, sigma: 0.5}}
  g1:   {start: -1.224, prior: {kind: normal, mean: 0.0, sd: 1.0}}
  g2:   {start: 1.237, prior: {kind: normal, mean: 0.0, sd: 1.0}}
  g3:   {start: -0.632, prior: {kind: normal, mean: 0.0, sd: 1.0}}
  g4:   {start: 0.276, prior: {kind: normal, mean: 0.0, sd: 1.0}}
  Agp:  {start: -0.333, prior: {kind: normal, mean: 0.0, sd: 0.5}}
  Bgp:  {start: -0.266, prior: {kind: normal, mean: -0.2, sd: 0.15}}
  Cgp:  {start: 25.364, prior: {kind: log_normal, median: 30.0, sigma: 0.4}}

replicas: {count: 0}
