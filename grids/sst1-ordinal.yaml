description: >-
  SST's five classes as ratings, where a near miss counts for less. Do the models rank as they do by accuracy?
corpora: [sst1-ordinal]
vectors: [word2vec-44k]
seeds: 3
arms:
  - majority
  - nbsvm
  - cnn-non-static
  - rntn
