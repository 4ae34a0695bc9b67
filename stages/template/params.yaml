# The study that `dvc repro` runs: a file in grids/.
grid: sst2

# Your own corpora, which a grid can then name. See docs/guide/own-data.md.
#   corpora: {reviews: {path: my/reviews.csv, label: stars}}
corpora: {}

# Other files of yours that the grid names, such as word vectors or an encoder's folder, so that DVC notices changes.
files: []

# Python files that register models of your own. See docs/guide/models.md.
plugins: []

# An MLflow server's address. null means SQLite in .sentlab/. MLFLOW_TRACKING_URI takes precedence.
tracking_uri: null

# What comes before a grid's name in its MLflow experiment's. Databricks needs a folder: /Users/you@example.com/
experiment_prefix: null

# Also send such a server the reports and predictions of your own corpora, which quote their rows.
upload_texts: false

# A Ray cluster's address; see docs/guide/clusters.md. null starts Ray on this machine. RAY_ADDRESS takes precedence.
address: null

# The most trials that Ray runs at once. null means one for each core, as memory allows. 0 trains without Ray.
workers: null

# The share of a GPU that a neural trial takes, where there is one. 0 keeps to the CPU.
gpu_share: 0.25
