# From a clone: micromamba create -f environment.yml (or conda env create).
name: eigenflow
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
  - numpy>=2.1
  - scipy>=1.15
  - scikit-learn>=1.6
  - matplotlib-base>=3.10
  - pyyaml>=6
  - polars>=1.35
  - pydantic>=2.10
  - jinja2>=3.1
  - typer>=0.15
  - rich>=13.9
  - packaging<26 # Snakemake's own bound, which pip cannot impose on a conda package
  - pip
  - pip:
      # Snakemake is not on conda-forge.
      - snakemake>=9.20,<10
      - --editable .
