# The data of hera.yaml, with PDFs of no assumed form: each flavour is a Gaussian process.
data:
  sets:
    - HERA_NC_318GEV_EP-SIGMARED
    - HERA_NC_300GEV_EP-SIGMARED
    - HERA_NC_251GEV_EP-SIGMARED
    - HERA_NC_225GEV_EP-SIGMARED
    - HERA_NC_318GEV_EM-SIGMARED
    - HERA_CC_318GEV_EP-SIGMARED
    - HERA_CC_318GEV_EM-SIGMARED
  cuts: {q2_min: 10.0}

theory:
  order: NLO
  scheme: ZM-VFNS
  q0_squared: 1.9
  alpha_s: 0.118
  m_charm: 1.43
  m_bottom: 4.5
  electroweak: {m_z: 91.1876, m_w: 80.385, sin2_theta_w: 0.23127, g_fermi: 1.16638e-5}

pdfs: {gaussian_process: true}
