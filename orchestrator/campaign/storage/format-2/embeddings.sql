-- A label campaign that began on words alone carries on so, and downloads no model.
INSERT INTO notes SELECT 'pins', '{"embeddings": "none"}' FROM notes WHERE name = 'terms' AND json_extract(value, '$.job') = 'label';
