description: Three questions that the papers left open, on fine-grained SST.
corpora: [sst1]
vectors: [word2vec-44k]
seeds: 5  # with three, an 8-point gap is lost in the correction for 14 arms
arms:
  # Is the CNN's lead over Max-TDNN its capacity? Like Max-TDNN, these start from 48 random dimensions.
  - max-tdnn
  - name: capacity
    model: cnn-rand
    settings: {random_dim: 48}
    factors:
      widths: {one-width: {widths: [4]}, three-widths: {widths: [3, 4, 5]}}
      maps: {few-maps: {maps: 12}, many-maps: {maps: 100}}
  # Does unfreezing pay only when there are phrase labels? The interaction answers it.
  - name: unfreezing
    model: cnn
    factors:
      tuning: {frozen: {frozen: true}, tuned: {frozen: false}}
      labels: {sentences: {unit: sentences}, phrases: {unit: phrases}}
  # Is the RNTN's gain the tensor or the node labels?
  - name: recursive
    model: rntn
    factors:
      composition: {matrix: {tensor: false}, tensor: {tensor: true}}
      loss: {root: {unit: sentences}, nodes: {unit: phrases}}
  # 63,546 composition parameters, to the RNTN's 63,775.
  - name: tree-rnn-wide
    model: tree-rnn
    settings: {dim: 178}
    tune: {rate: [0.002, 0.01]}
