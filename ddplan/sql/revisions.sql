SELECT dd_revision_fields(c) FROM dd_selected($1) c
WHERE is_current OR $1 @> '{"versioned": true}'
ORDER BY full_check_name, revision
