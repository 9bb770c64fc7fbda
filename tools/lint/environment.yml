# The linters that Debian lacks or has too old, and the Node.js that runs those of package.json.
channels:
  - conda-forge
dependencies:
  - mypy=2.3
  - nodejs=26
  - python=3.11
  - ruff=0.16
