description: Sequence models, their counter-example and an n-gram language model, beside a CNN.
corpora: [sst2, trec]
vectors: [word2vec-44k]
seeds: 3
arms: [ngram-lm, flat-mlp, rnn, gru, lstm, tcn, transformer, ssm, cnn-non-static]
