description: >-
  Write one text for another. What does attention add to a recurrent encoder and decoder, how do convolution and a
  Transformer compare, and does any of them write outputs longer than those that it was trained on?
corpora: [multi30k, scan, scan-length]
vectors: [word2vec-44k]  # no arm uses them, but DVC needs the key
seeds: 3
arms:
  - nearest
  - model: lstm
    corpora: [multi30k]
    settings: {epochs: 4}
    factors:
      decoder: {summary: {attention: false}, attention: {attention: true}}
  - {model: convs2s, corpora: [multi30k], seeds: 2, settings: {epochs: 4}}
  - {model: transformer, corpora: [multi30k], seeds: 2, settings: {epochs: 4}}
  # SCAN has 19 words and no noise, so smaller networks with little dropout learn it sooner.
  - name: small-lstm
    model: lstm
    corpora: [scan, scan-length]
    seeds: 2
    settings: &small {hidden: 64, word_dim: 64, dropout: 0.05, inner_dropout: 0, batch_size: 32, epochs: 6}
    factors:
      decoder: {summary: {attention: false}, attention: {attention: true}}
  - {name: small-convs2s, model: convs2s, corpora: [scan, scan-length], seeds: 2, settings: {<<: *small, width: 5}}
  - {name: small-transformer, model: transformer, corpora: [scan, scan-length], seeds: 2, settings: *small}
