// As much of a Parquet file's footer as names its columns and their types. The ids are those of the Parquet format.

struct Marker {}

union TimeUnit {
  1: Marker millis
  2: Marker micros
  3: Marker nanos
}

struct Timestamp {
  1: optional bool isUtc
  2: optional TimeUnit unit
}

// The other logical types are all repeated in `converted`, or cannot be used.
union Logical {
  7: Marker timeOfDay
  8: Timestamp timestamp
  11: Marker alwaysNull
  14: Marker uuid
  15: Marker float16
  16: Marker variant
}

// The columns are a tree, written in depth-first order.
struct Element {
  1: optional i32 physical
  3: optional i32 repetition
  4: optional string name
  5: optional i32 children
  6: optional i32 converted
  7: optional i32 scale
  8: optional i32 precision
  10: optional Logical logical
}
