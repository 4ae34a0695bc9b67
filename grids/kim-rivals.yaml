description: The models that Kim compared against, where his table has a figure for them, and the variant he proposed.
corpora: [mr, sst1, sst2, trec, mpqa]
vectors: [word2vec-44k]
seeds: 3
arms:
  - {model: dcnn, corpora: [sst1, sst2, trec]}
  - {model: max-tdnn, corpora: [sst1]}
  - {model: paragraph-vec, corpora: [sst1, sst2]}
  - {model: rae, corpora: [mr, mpqa]}
  - {model: cnn-partial, corpora: [sst2]}
