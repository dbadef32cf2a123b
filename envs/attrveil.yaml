# For `--sdm conda`: what the jobs import, at the versions of constraints.txt.
# attrveil itself comes from the installation that runs Snakemake.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - chardet==7.8.0
      - clevercsv==0.8.5
      - concept-erasure==0.2.4
      - jinja2==3.1.6
      - lightgbm==4.7.0
      - matplotlib==3.11.2
      - networkx==3.6.1
      - numpy==2.4.6
      - opacus==1.6.0
      - openpyxl==3.1.5
      - pandas==3.1.2
      - pillow==13.0.0
      - pooch==1.9.0
      - pyarrow==27.0.0
      - pydantic==2.14.4
      - pyyaml==6.0.5
      - requests==2.34.2
      - safetensors==0.8.0
      - scikit-learn==1.9.1
      - scipy==1.17.1
      - seaborn==0.13.2
      - sentence-transformers==6.3.0
      - threadpoolctl==3.8.0
      - timm==1.0.32
      - torch==2.14.1
      - torchvision==0.29.1
      - tqdm==4.70.2
      - transformers==5.27.1
