corpora: [synthetic]
vectors: [{source: corpus, dim: 4, epochs: 1}]
seeds: 2
arms:
  - {model: nbsvm, tune: {c: [0.1, 1.0]}}
  - {model: cnn-rand, settings: {epochs: 3, maps: 8, random_dim: 8}}
  - {model: rntn, settings: {epochs: 3, dim: 8}}
