"""One small invented measurement in each format."""

from mcmcpdf.card.data import DataSettings
from mcmcpdf.data import load_data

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
