description: What have pretrained encoders added since 2014? One frozen and one fine-tuned, beside Kim's CNN and Socher's RNTN.
corpora: [sst2]
vectors: [word2vec-44k]
seeds: auto
most_seeds: 5
arms:
  - cnn-non-static
  - rntn
  # The encoders learn from whole sentences, since the phrases would take ten times as long.
  - {name: frozen-encoder, model: encoder, settings: {encoder: intfloat/e5-small-v2, unit: sentences}}
  - name: fine-tuned-encoder
    model: pretrained
    seeds: 3
    settings: {encoder: intfloat/e5-small-v2, unit: sentences, epochs: 2}
