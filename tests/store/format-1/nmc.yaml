# nmc-job.json is the job.json that release 0.1.0 gave a run of this card.
data:
  sets:
    - {name: NMC_NC_NOTFIXED_P_EM-SIGMARED, variant: legacy}
  cuts: {q2_min: 5}
theory: {order: LO, q0_squared: 1.9}
pdfs:
  g:    {A: sum_rule, B: Bg, C: 6.0}
  uv:   {A: sum_rule, B: 0.7, C: Cuv}
  dv:   {A: sum_rule, B: 0.7, C: 4.5}
  ubar: {A: Asea, B: -0.1, C: 6.0}
  dbar: {A: Asea, B: -0.1, C: 6.0}
  s:    {A: Asea / 2, B: -0.1, C: 6.0}
parameters:
  Bg:   {start: -0.1}
  Cuv:  {start: 3.5}
  Asea: {start: 0.15}
seed: 1
sampler: {chains: 4, draws: 50, block_size: 4}
replicas: {count: 5}
