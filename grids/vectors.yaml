description: One CNN, started from random, corpus-trained or pretrained word vectors.
corpora: [sst2, trec]
vectors: [word2vec-44k, corpus]
seeds: 3
arms:
  - model: cnn
    factors:
      start: {random: {vectors: random}, corpus: {vectors: corpus}, pretrained: {vectors: pretrained}}
