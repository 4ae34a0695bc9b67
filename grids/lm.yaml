description: >-
  Predict the next word of a sentence. How far does counting n-grams go, and what do recurrence, convolution and
  attention add? Every arm starts each sentence afresh, so none gains from a longer context.
corpora: [ptb]
vectors: [word2vec-44k]  # no arm uses them, but DVC needs the key
seeds: 3
defaults: {epochs: 3}
arms:
  - unigram
  - bigram
  - trigram
  - kn5
  - {model: window, seeds: 2}
  - {model: rnn, seeds: 2, settings: {rate: 0.002}}
  - {model: gru, seeds: 2}
  - lstm
  - {model: tcn, seeds: 2, settings: {rate: 0.002}}
  - {model: transformer, seeds: 2}
  - {model: ssm, seeds: 2}
