import tensorflow as tf

features = {
    "id": tf.io.FixedLenFeature([], tf.int64),
    "category": tf.io.FixedLenFeature([], tf.string),
    "stars": tf.io.FixedLenFeature([], tf.int64),
    "price": tf.io.FixedLenFeature([], tf.float32, default_value=0.0),
    "embedding": tf.io.FixedLenFeature([4], tf.float32),
    "tokens": tf.io.VarLenFeature(tf.int64),
}
