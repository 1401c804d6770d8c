/* For each table: its name, its stored columns, and what spells their values out for an INSERT.
   Text keeps its own encoding. Numbers, times and JSON are read back from their spelling.
   Only by way of JSON does MySQL spell a double in more than 22 characters. */
SELECT MIN(of_table) AS quoted,
  GROUP_CONCAT(of_column ORDER BY place) AS names,
  GROUP_CONCAT(CONCAT(
    "IF(ISNULL(", of_column, "), 'NULL', CONCAT('", IF(as_stored, "_binary", "_utf8mb4"),
    " X''', HEX(CAST(",
    IF(of_type IN ('float', 'double'),
      CONCAT("JSON_EXTRACT(JSON_ARRAY(", of_column, " + 0e0), '$[0]')"), of_column),
    IF(as_stored, " AS BINARY", " AS CHAR"), ")), ''''))"
  ) ORDER BY place SEPARATOR ", ',', ") AS literals
FROM (
  SELECT CONCAT('`', REPLACE(table_name, '`', '``'), '`') AS of_table,
    CONCAT('`', REPLACE(column_name, '`', '``'), '`') AS of_column,
    ordinal_position AS place,
    data_type AS of_type,
    CONVERT(data_type USING utf8mb4) REGEXP
      '(char|text|binary|blob|bit|vector|enum|set|geometry|point|linestring|polygon|collection)$'
      AS as_stored
  FROM information_schema.columns
  WHERE table_schema = DATABASE() AND COALESCE(generation_expression, '') = ''
    AND HEX(table_name) IN (
      SELECT HEX(table_name) FROM information_schema.tables
      WHERE table_schema = DATABASE() AND table_type IN ('BASE TABLE', 'SYSTEM VERSIONED')
    )
) AS each_column
GROUP BY HEX(of_table)
