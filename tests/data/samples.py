"""One small invented measurement in each format."""

import numpy as np

from mcmcpdf.card.data import DataSettings
from mcmcpdf.data import load_data
from mcmcpdf.data.dataset import DisProcess

NC = {"observable": "reduced", "current": "NC", "lepton": "e+"}

CSV = """\
x,Q2,y,value,stat,uncor %,corr_lumi %,corr_scale:add
0.002,60,0.3,1.25,0.025,1.6,2,0.005
0.005,120,0.24,1.0,0.02,1.5,2,0.003
0.032,1200,0.37,0.5,0.015,2,2,-0.004
"""

_COLUMNS = """\
  NData = 3
  NColumn = 9
  ColumnType = 3*'Bin', 'Sigma', 5*'Error'
  ColumnName = 'Q2', 'x', 'y', 'Sigma', 'stat', 'uncor', 'ignore', 'lumi', 'scale:A'
  Percent = 4*true, false
&End
&PlotDesc
  PlotOptions(1) = 'Title: d#sigma/dx ! &End'
&End
* Q2 x y
60 0.002 0.3 1.25 2 1.6 9 2 0.005
120 0.005 0.24 1.0 2 1.5 9 2 3d-3
1200 0.032 0.37 0.5 3 2 9 2 -0.004
"""

OLDER_XFITTER = f"""\
* A comment
&Data
  Name = 'sample'  ! it's invented
  Reaction = 'NC e+-p'
  NInfo = 4
  CInfo = 'sqrt(S)', 'e charge', 'reduced', 'e polarity'
  DataInfo = 318., 1., 1., 0.
{_COLUMNS}"""

XFITTER = f"""\
&Data
  Name = "sample"
  TermName = 'R'
  TermSource = 'use:hf_scheme_DISNC'
  TermInfo = 'type=sigred:flav=incl:echarge=1:epolarity=0'
  TheorExpr = 'R'
{_COLUMNS}"""

_HEPDATA_ERRORS = ",".join(
    f'"{label} {side}"'
    for label in ("stat", "sys,uncor", "sys,luminosity of 2 PCT", "sys,scale")
    for side in "+-"
)

HEPDATA_CSV = f"""\
#: table_doi: 10.17182/hepdata.0.v1/t1
#: description: Invented, for "tests

#: keyword reactions: E+ P --> E+ X
#: RE,,,,E+ P --> E+ X
#: SQRT(S) [GeV],,,,318.0
#: X,,,,0.001 TO 0.003
Q**2 [GEV**2],Q**2 [GEV**2] LOW,Q**2 [GEV**2] HIGH,Y,SIG(REDUCED),{_HEPDATA_ERRORS}
60,50,80,0.3,1.25,0.03,-0.02,1.6%,-1.6%,2%,-2%,0.005,-0.005
90,80,100,0.45,-,0,0,0,0,0,0,0,0

#: RE,,,E+ P --> E+ X
$Q^2$ [GeV^2],$x_{{Bj}}$,y,SIG(REDUCED),{_HEPDATA_ERRORS}
120,0.005,0.24,1.0,0.02,-0.02,0.015,-0.015,2%,-2%,0.006,-
1200,0.032,0.37,0.5,0.015,-0.015,2%,-2%,0.01,-0.01,-0.004,0.004
"""

HEPDATA_YAML = """\
dependent_variables:
- header: {name: SIG(REDUCED)}
  qualifiers:
  - {name: RE, value: E+ P --> E+ X}
  - {name: SQRT(S), units: GeV, value: 318}
  values:
  - value: 1.25
    errors:
    - {label: stat, asymerror: {plus: 0.03, minus: -0.02}}
    - {label: 'sys,uncor', symerror: 1.6%}
    - &lumi {label: 'sys,luminosity', symerror: 2%}
    - {label: 'sys,scale', symerror: 0.005}
  - value: 1.0
    errors:
    - {label: stat, symerror: 0.02}
    - {label: 'sys,uncor', symerror: 0.015}
    - *lumi
    - {label: 'sys,scale', asymerror: {plus: 0.006, minus: ''}}
  - {value: '-'}
  - value: 0.5
    errors:
    - {label: stat, symerror: 3%}
    - {label: 'sys,uncor', symerror: 0.01}
    - *lumi
    - {label: 'sys,scale', symerror: -0.004}
independent_variables:
- header: {name: X}
  values: [{value: 0.002}, {low: 0.004, high: 0.006}, {value: 0.01}, {value: 0.032, low: 0.02, high: 0.05}]
- header: {name: Q**2, units: GEV**2}
  values: [{value: 60}, {value: 120}, {value: 500}, {value: 1200}]
- header: {name: Y}
  values: [{value: 0.3}, {value: 0.24}, {value: 0.5}, {value: 0.37}]
"""

COMMONDATA = {
    "metadata.yaml": """\
implemented_observables:
- observable_name: EP-SIGMARED
  process_type: DIS_NC
  ndata: 3
  kinematics: {file: kinematics.yaml}
  data_central: data.yaml
  data_uncertainties: [errors.yaml]
  theory: {operation: 'null', conversion_factor: 1.0}
""",
    "data.yaml": "data_central: [1.25, 1.0, 5e-1]\n",
    "kinematics.yaml": """\
bins:
- {x: {mid: 0.002}, Q2: {min: 50, mid: null, max: 70}, y: {mid: 0.3}}
- {x: {mid: 0.005}, Q2: {mid: 120}, y: {mid: 0.24}}
- {x: {mid: 0.032}, Q2: {mid: 1200}, y: {mid: 0.37}}
""",
    "errors.yaml": """\
definitions:
  stat: {treatment: ADD, type: UNCORR}
  sys_corr_0: {treatment: MULT, type: UNCORR}
  unused: {treatment: MULT, type: SKIP}
  a: {treatment: MULT, type: lumi}
  b: {treatment: ADD, type: scale}
bins:
- {stat: 0.025, sys_corr_0: 0.02, unused: 9, a: 0.025, b: 0.005}
- {stat: 0.02, sys_corr_0: 0.015, unused: 9, a: 0.02, b: 0.003}
- {stat: 0.015, sys_corr_0: 0.01, unused: 9, a: 0.01, b: -0.004}
""",
}


def write(path, content):
    """A file from text, or a folder from a dict of texts."""
    if isinstance(content, dict):
        path.mkdir(exist_ok=True)
        for name, text in content.items():
            write(path / name, text)
    else:
        path.write_bytes(content.encode())
    return path


def load(*sets, **keys):
    return load_data(DataSettings(sets=sets, **keys))


def load_text(folder, text, **keys):
    """An xFitter file as it is, and anything else as a table of NC cross sections."""
    described = {} if "&data" in text.lower() else NC
    return load({"path": write(folder / "sample.txt", text), **described, **keys})


def assert_is_the_sample(data):
    [sample] = data.sets
    assert vars(sample.process) == vars(DisProcess("NC", "reduced", 1))
    assert data.sources == ("lumi", "scale")
    for found, expected in [
        (sample.kinematics["x"], [0.002, 0.005, 0.032]),
        (sample.kinematics["q2"], [60, 120, 1200]),
        (sample.kinematics["y"], [0.3, 0.24, 0.37]),
        (data.values, [1.25, 1, 0.5]),
        (data.statistical, [0.025, 0.02, 0.015]),
        (data.uncorrelated_scaled, [0.02, 0.015, 0.01]),
        (data.uncorrelated_fixed, 0),
        (data.correlated_scaled, [[0.025, 0], [0.02, 0], [0.01, 0]]),
        (data.correlated_fixed, [[0, 0.005], [0, 0.003], [0, -0.004]]),
    ]:
        np.testing.assert_allclose(found, expected, rtol=1e-12)


def covariance(data):
    correlated = data.correlated_scaled + data.correlated_fixed
    return np.diag(np.concatenate([one.diagonal_variance for one in data.sets])) + correlated @ correlated.T
