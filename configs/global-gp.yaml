# The data of global.yaml, with PDFs of no assumed form: each flavour is a Gaussian process. The grids are in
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

pdfs: {gaussian_process: true}

replicas: {count: 0}
