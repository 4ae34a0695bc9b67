description: Ten models on a small synthetic treebank, with word vectors trained on its text.
corpora: [synthetic]
vectors: [{source: corpus, dim: 50}]
seeds: auto
most_seeds: 9
arms:
  - nb
  - model: binb
    tune: {alpha: [0.3, 1]}
  - svm
  - {model: vecavg, settings: {random_dim: 50}}
  - {model: cnn-rand, settings: {random_dim: 50}}
  - cnn-static
  - cnn-non-static
  - cnn-multichannel
  - tree-rnn
  - rntn
