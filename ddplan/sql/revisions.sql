SELECT identity FROM selected
WHERE is_current OR $1 @> '{"versioned": true}'
ORDER BY full_check_name, revision
