description: The seven models of Socher et al. 2013, and the Tree-LSTM, on fine-grained and binary SST.
corpora: [sst1, sst2]
vectors: [word2vec-44k]
seeds: 3
arms: [nb, svm, binb, vecavg, tree-rnn, mv-rnn, rntn, tree-lstm]
