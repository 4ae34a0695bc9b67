description: >-
  A number for a text: how positive a sentence is, from 1 to 5. How much comes from the architecture, and how much
  from what was pretrained?
corpora: [emobank]
vectors: [word2vec-44k]
seeds: 3
arms:
  - majority
  - tfidf
  - cnn-rand
  - cnn-non-static
  - lstm
  - encoder
  - pretrained
