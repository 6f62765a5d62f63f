# The 14-parameter form of HERAPDF2.0 at NLO (H1 and ZEUS, arXiv:1506.06042), with its variations.
# FONLL-B stands in for that fit's Thorne-Roberts scheme. `fit` and `run` fit the variations too.
data:
  sets:
    - HERA_NC_318GEV_EP-SIGMARED
    - HERA_NC_300GEV_EP-SIGMARED
    - HERA_NC_251GEV_EP-SIGMARED
    - HERA_NC_225GEV_EP-SIGMARED
    - HERA_NC_318GEV_EM-SIGMARED
    - HERA_CC_318GEV_EP-SIGMARED
    - HERA_CC_318GEV_EM-SIGMARED
  cuts: {q2_min: 3.5}

theory:
  order: NLO
  scheme: FONLL-B
  q0_squared: 1.9
  alpha_s: 0.118
  m_charm: 1.47
  m_bottom: 4.5

# The strange quarks are the share fs of the d-type sea, and ubar and dbar meet as x goes to 0.
pdfs:
  g:
    - {A: sum_rule, B: Bg, C: Cg}
    - {A: -Agp, B: Bgp, C: 25}
  uv:   {A: sum_rule, B: Buv, C: Cuv, E: Euv}
  dv:   {A: sum_rule, B: Bdv, C: Cdv}
  ubar: {A: ADbar * (1 - fs), B: BDbar, C: CUbar, D: DUbar}
  dbar: {A: ADbar * (1 - fs), B: BDbar, C: CDbar}
  s:    {A: ADbar * fs, B: BDbar, C: CDbar}

# Under flat priors the gluon's two terms can grow and cancel without end, or hide momentum at x near 0, and
# the sea can vanish at large x. These priors are wide beside what the data fix, and close off those valleys.
parameters:
  Bg:    {start: 0.0, min: -0.6, prior: {kind: normal, mean: 0.0, sd: 0.3}}
  Cg:    {start: 8.0, prior: {kind: log_normal, median: 8.0, sigma: 0.5}}
  Agp:   {start: 1.0, prior: {kind: log_normal, median: 1.0, sigma: 0.7}}
  Bgp:   {start: -0.2, min: -0.6, prior: {kind: normal, mean: -0.2, sd: 0.2}}
  Buv:   {start: 0.7, prior: {kind: log_normal, median: 0.7, sigma: 0.3}}
  Cuv:   {start: 4.8, prior: {kind: log_normal, median: 4.0, sigma: 0.5}}
  Euv:   {start: 12.0, min: 0, prior: {kind: normal, mean: 10.0, sd: 10.0}}
  Bdv:   {start: 0.8, prior: {kind: log_normal, median: 0.8, sigma: 0.3}}
  Cdv:   {start: 4.1, prior: {kind: log_normal, median: 4.0, sigma: 0.5}}
  CUbar: {start: 8.0, prior: {kind: log_normal, median: 7.0, sigma: 0.4}}
  DUbar: {start: 10.0, min: -1, prior: {kind: normal, mean: 5.0, sd: 10.0}}
  ADbar: {start: 0.18, prior: {kind: log_normal, median: 0.2, sigma: 0.5}}
  BDbar: {start: -0.17, min: -0.6, prior: {kind: normal, mean: -0.15, sd: 0.2}}
  CDbar: {start: 5.0, prior: {kind: log_normal, median: 7.0, sigma: 0.4}}
  fs: 0.4

# Those of the LHAPDF set HERAPDF20_NLO_VAR, but for its two with a strange share that depends on x.
variations:
  fs-low:       {parameters: {fs: 0.3}}
  fs-high:      {parameters: {fs: 0.5}}
  q2-min-low:   {data: {cuts: {q2_min: 2.5}}}
  q2-min-high:  {data: {cuts: {q2_min: 5.0}}}
  bottom-light: {theory: {m_bottom: 4.25}}
  bottom-heavy: {theory: {m_bottom: 4.75}}
  charm-light:  {theory: {m_charm: 1.41}}
  charm-heavy:  {theory: {m_charm: 1.53}}
  q0-low:       {theory: {q0_squared: 1.6}}
  q0-high:      {theory: {q0_squared: 2.2, m_charm: 1.53}}  # The starting scale must stay below the charm mass.
  Duv:
    pdfs: {uv: {D: Duv}}
    parameters: {Duv: {start: 0.0, prior: {kind: normal, mean: 0.0, sd: 5.0}}}

replicas: {count: 0}
