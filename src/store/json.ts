// Free text is stored JSON-encoded: SQLite's driver cuts text at a NUL, and PostgreSQL refuses one.

/** A column that holds a `Value` as JSON. */
export type Json<Value> = string & { readonly holds?: Value };

export const encode = <Value>(value: Value): Json<Value> => JSON.stringify(value);

export const decode = <Value>(json: Json<Value>): Value => JSON.parse(json);
