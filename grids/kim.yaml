description: Kim's four CNNs and two bigram baselines on his seven corpora.
corpora: [mr, sst1, sst2, subj, trec, cr, mpqa]
vectors: [word2vec-44k]
seeds: 3
arms: [binb, nbsvm, cnn-rand, cnn-static, cnn-non-static, cnn-multichannel]
