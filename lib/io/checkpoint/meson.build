lib_sources += files(
  'flat_file.c', 'json_fields.c', 'json_text.c', 'preprocessing.c', 'safetensors.c', 'settings.c',
  'tensor_loading.c', 'tensor_store.c',
  'timm_architectures.c', 'timm_config.c', 'transformers_config.c', 'vit_checkpoint.c')
lib_deps += found['jansson']
