-- The column chunks of times that the view holds to the microsecond, and a file to the nanosecond.
SELECT column_name, file_name, field.type = 'INT96', repetition_type = 'OPTIONAL',
       list_position(['UNCOMPRESSED', 'SNAPPY', 'GZIP', 'LZO', 'BROTLI', 'LZ4', 'ZSTD', 'LZ4_RAW'], compression) - 1,
       if(dictionary_page_offset BETWEEN 4 AND data_page_offset, dictionary_page_offset, data_page_offset),
       total_compressed_size, num_values
FROM dd_fields AS field
JOIN (SELECT *, column_id AS leaf FROM parquet_metadata(getvariable('patterns'))) USING (file_name, leaf)
WHERE is_column AND repetition_type <> 'REPEATED' AND num_values > 0
  AND (may_lose_nanoseconds OR logical_type LIKE '%NANOS=Nano%')
  AND column_name IN (SELECT lower(column_name) FROM (DESCRIBE data)
                      WHERE column_type LIKE 'TIME%' AND column_type NOT LIKE '%_NS')
