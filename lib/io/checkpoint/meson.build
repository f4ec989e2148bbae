lib_sources += files(
  'json_fields.c', 'preprocessing.c', 'safetensors.c', 'tensor_loading.c', 'tensor_store.c',
  'timm_architectures.c', 'timm_config.c', 'transformers_config.c', 'vit_checkpoint.c',
  '../../nn/parameters.c', '../../smt/vit_load.c', '../../smt/vit_tokens.c')
lib_deps += found['jansson']
