# MPI and an h5py built against it, with which the ranks write result.h5 together:
#     conda env create -f environment.yml && conda activate mcmcpdf && pip install .
# Leave out the mpich extra here: its library would shadow the one that h5py uses.
name: mcmcpdf
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - h5py=*=mpi_mpich*
  - mpi4py>=4.1
  - mpich
  - pip
