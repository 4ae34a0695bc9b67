description: The seven models of Socher et al. 2013, and the Tree-LSTM, on fine-grained and binary SST.
corpora: [sst1, sst2]
vectors: [word2vec-44k]
seeds: 3
arms:
  # Half of sst1's training phrases are neutral, and a fifth of its sentences. So dev may weigh the classes alike.
  - {model: nb, corpora: [sst1], tune: {class_weights: [none, balanced]}}
  - {model: nb, corpora: [sst2]}
  - svm
  - {model: binb, corpora: [sst1], tune: {class_weights: [none, balanced]}}
  - {model: binb, corpora: [sst2]}
  - {model: vecavg, corpora: [sst1], tune: {class_weights: [none, balanced]}}
  - {model: vecavg, corpora: [sst2]}
  - tree-rnn
  - mv-rnn
  - rntn
  - tree-lstm
