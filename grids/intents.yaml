description: N-grams, a frozen sentence encoder and both together, on two corpora of intents.
corpora: [banking77, clinc150]
vectors: [word2vec-44k]
seeds: 3
arms:
  - majority
  - nbsvm
  - tfidf
  - encoder
  - hybrid
  - {name: ensemble, ensemble: [tfidf, encoder, hybrid]}
