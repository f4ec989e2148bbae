<abi-corpus version='2.1' soname='libsaccade.so.0'>
  <elf-function-symbols>
    <elf-symbol name='saccade_bytes_destroy' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_checkpoint_identify' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_checkpoint_kind' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_context_backend' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_context_create' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_context_description' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_context_destroy' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_context_threads' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_dataset_count' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_dataset_destroy' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_dataset_from_arrays' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_dataset_image' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_dataset_label' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_dataset_match' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_dataset_open' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_draw_acuity' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_draw_fixations' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_draw_heat_map' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_draw_patches' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_episode_begin' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_episode_begin_overview' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_episode_create' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_episode_destroy' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_episode_fixate' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_episode_is_done' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_episode_propose' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_episode_read' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_episode_reconstruct' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_episode_result' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_error_message' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_image_decode' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_image_destroy' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_image_encode_png' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_image_from_view' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_image_height' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_image_load' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_image_read' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_image_resize' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_image_width' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_image_wrap' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_loader_add_bytes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_loader_add_file' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_loader_add_sample' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_loader_destroy' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_loader_next' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_option_at' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_options_create' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_options_destroy' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_options_get_float' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_options_get_int' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_options_get_string' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_options_parse' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_options_set_all_reduce' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_options_set_float' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_options_set_int' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_options_set_progress' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_options_set_stream' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_options_set_string' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_result_acuity' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_result_count' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_result_create' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_result_destroy' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_result_embedding' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_result_fixations' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_result_logits' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_result_macs' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_result_patches' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_result_probabilities' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_result_set_input_buffer' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_result_top' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_saliency_create' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_saliency_destroy' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_saliency_read' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_saliency_run' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_selector_create' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_selector_destroy' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_selector_scores' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_selector_select' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_selector_select_batch' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_selector_select_map' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_smt_calibrate' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_smt_classify' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_smt_classify_patches' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_smt_destroy' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_smt_label' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_smt_load' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_smt_loader' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_smt_prepare' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_smt_property' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_smt_saliency' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_tdfn_classify' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_tdfn_destroy' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_tdfn_head' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_tdfn_high_resolution_channel' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_tdfn_hybrid_encoder' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_tdfn_label' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_tdfn_load' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_tdfn_loader' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_tdfn_low_resolution_channel' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_tdfn_prepare' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_tdfn_property' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_trainer_backward' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_trainer_create' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_trainer_destroy' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_trainer_gradient' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_trainer_label' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_trainer_metric' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_trainer_parameter' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_trainer_phase' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_trainer_plan' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_trainer_run' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_trainer_save' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_trainer_unreadable' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_trainer_update' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='saccade_version' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
  </elf-function-symbols>
  <abi-instr address-size='64' path='public.c' language='LANG_C11'>
    <type-decl name='char' size-in-bits='8' id='a84c031d'/>
    <type-decl name='double' size-in-bits='64' id='a0eb0f08'/>
    <type-decl name='float' size-in-bits='32' id='a6c45d85'/>
    <type-decl name='int' size-in-bits='32' id='95e97e5e'/>
    <type-decl name='long int' size-in-bits='64' id='95e97e5f'/>
    <class-decl name='saccade_option_info' size-in-bits='576' is-struct='yes' visibility='default' id='618b0f10'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='type' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='scopes' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='help' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='choices' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='default_text' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='default_number' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='minimum' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='maximum' type-id='a0eb0f08' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='saccade_view' size-in-bits='512' is-struct='yes' visibility='default' id='804ebbe7'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='format' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='type' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='device' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='data' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='width' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='224'>
        <var-decl name='height' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='row_stride' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='pixel_stride' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='channel_stride' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='black' type-id='a6c45d85' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='480'>
        <var-decl name='white' type-id='a6c45d85' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='__int32_t' type-id='95e97e5e' id='33f57a65'/>
    <typedef-decl name='__int64_t' type-id='95e97e5f' id='0c9942d2'/>
    <typedef-decl name='__uint32_t' type-id='f0981eeb' id='62f1140c'/>
    <typedef-decl name='__uint8_t' type-id='002ac4a6' id='c51d6389'/>
    <typedef-decl name='int32_t' type-id='33f57a65' id='3ff5601b'/>
    <typedef-decl name='int64_t' type-id='0c9942d2' id='9da381c4'/>
    <typedef-decl name='saccade_all_reduce' type-id='ddbe6b37' id='a6a63ce5'/>
    <typedef-decl name='saccade_context' type-id='abf35161' id='e1fc32b2'/>
    <typedef-decl name='saccade_dataset' type-id='7c256b2e' id='3306b731'/>
    <typedef-decl name='saccade_episode' type-id='4398f2fb' id='07d4cd44'/>
    <typedef-decl name='saccade_image' type-id='1c3ff43b' id='c10065b0'/>
    <typedef-decl name='saccade_loader' type-id='632ea821' id='8ec52b48'/>
    <typedef-decl name='saccade_option_info' type-id='618b0f10' id='5b1c5c1f'/>
    <typedef-decl name='saccade_options' type-id='7e1fd218' id='0edfceef'/>
    <typedef-decl name='saccade_progress' type-id='ccb77b5b' id='93709c54'/>
    <typedef-decl name='saccade_result' type-id='914d9dbf' id='42481de2'/>
    <typedef-decl name='saccade_saliency' type-id='be73efa2' id='ec4517ef'/>
    <typedef-decl name='saccade_selector' type-id='47c042d3' id='cd1ab6ba'/>
    <typedef-decl name='saccade_smt' type-id='0ddffe26' id='c0e4be71'/>
    <typedef-decl name='saccade_status' type-id='3ff5601b' id='84a68fbd'/>
    <typedef-decl name='saccade_tdfn' type-id='198df7ea' id='6fc0f45b'/>
    <typedef-decl name='saccade_trainer' type-id='02098e5b' id='bad7c8d8'/>
    <typedef-decl name='saccade_view' type-id='804ebbe7' id='db43e49e'/>
    <typedef-decl name='size_t' type-id='f0981eec' id='b59d7dce'/>
    <typedef-decl name='uint32_t' type-id='62f1140c' id='8f92235e'/>
    <typedef-decl name='uint8_t' type-id='c51d6389' id='b96825af'/>
    <type-decl name='unsigned char' size-in-bits='8' id='002ac4a6'/>
    <type-decl name='unsigned int' size-in-bits='32' id='f0981eeb'/>
    <type-decl name='unsigned long int' size-in-bits='64' id='f0981eec'/>
    <qualified-type-def type-id='a84c031d' const='yes' id='9b45d938'/>
    <pointer-type-def type-id='9b45d938' size-in-bits='64' id='80f4b756'/>
    <qualified-type-def type-id='80f4b756' const='yes' id='b99c00c9'/>
    <pointer-type-def type-id='b99c00c9' size-in-bits='64' id='13956559'/>
    <pointer-type-def type-id='80f4b756' size-in-bits='64' id='7d3cd834'/>
    <qualified-type-def type-id='a6c45d85' const='yes' id='73f3791e'/>
    <pointer-type-def type-id='73f3791e' size-in-bits='64' id='bc47ccdc'/>
    <qualified-type-def type-id='3ff5601b' const='yes' id='922df12b'/>
    <pointer-type-def type-id='922df12b' size-in-bits='64' id='1f526493'/>
    <qualified-type-def type-id='e1fc32b2' const='yes' id='0de961c2'/>
    <pointer-type-def type-id='0de961c2' size-in-bits='64' id='ce652038'/>
    <qualified-type-def type-id='3306b731' const='yes' id='f49d1c01'/>
    <pointer-type-def type-id='f49d1c01' size-in-bits='64' id='3e5357b1'/>
    <qualified-type-def type-id='07d4cd44' const='yes' id='aef43074'/>
    <pointer-type-def type-id='aef43074' size-in-bits='64' id='c86823fa'/>
    <qualified-type-def type-id='c10065b0' const='yes' id='92722060'/>
    <pointer-type-def type-id='92722060' size-in-bits='64' id='d3a8d47e'/>
    <qualified-type-def type-id='5b1c5c1f' const='yes' id='37ea3b2f'/>
    <pointer-type-def type-id='37ea3b2f' size-in-bits='64' id='0abae8df'/>
    <qualified-type-def type-id='0edfceef' const='yes' id='e5f230ff'/>
    <pointer-type-def type-id='e5f230ff' size-in-bits='64' id='d142df4f'/>
    <qualified-type-def type-id='42481de2' const='yes' id='9e6ba672'/>
    <pointer-type-def type-id='9e6ba672' size-in-bits='64' id='bb76dc88'/>
    <qualified-type-def type-id='c0e4be71' const='yes' id='b81ce6e1'/>
    <pointer-type-def type-id='b81ce6e1' size-in-bits='64' id='a07f5191'/>
    <qualified-type-def type-id='6fc0f45b' const='yes' id='0ff2b78b'/>
    <pointer-type-def type-id='0ff2b78b' size-in-bits='64' id='bc171273'/>
    <qualified-type-def type-id='bad7c8d8' const='yes' id='10428868'/>
    <pointer-type-def type-id='10428868' size-in-bits='64' id='dabc7fe6'/>
    <qualified-type-def type-id='db43e49e' const='yes' id='98fb712e'/>
    <pointer-type-def type-id='98fb712e' size-in-bits='64' id='d7d2e94c'/>
    <pointer-type-def type-id='a0eb0f08' size-in-bits='64' id='7408d286'/>
    <pointer-type-def type-id='a6c45d85' size-in-bits='64' id='361f7a7d'/>
    <pointer-type-def type-id='361f7a7d' size-in-bits='64' id='8a8d96f5'/>
    <pointer-type-def type-id='3ff5601b' size-in-bits='64' id='4aafb922'/>
    <pointer-type-def type-id='9da381c4' size-in-bits='64' id='cb785ebf'/>
    <pointer-type-def type-id='e1fc32b2' size-in-bits='64' id='5f297179'/>
    <pointer-type-def type-id='5f297179' size-in-bits='64' id='213d65a9'/>
    <pointer-type-def type-id='3306b731' size-in-bits='64' id='89c94824'/>
    <pointer-type-def type-id='89c94824' size-in-bits='64' id='f5dc6e0a'/>
    <pointer-type-def type-id='07d4cd44' size-in-bits='64' id='012d319b'/>
    <pointer-type-def type-id='012d319b' size-in-bits='64' id='8b2539a3'/>
    <pointer-type-def type-id='c10065b0' size-in-bits='64' id='f25de2db'/>
    <qualified-type-def type-id='f25de2db' const='yes' id='fe53fb50'/>
    <pointer-type-def type-id='fe53fb50' size-in-bits='64' id='d834e10e'/>
    <pointer-type-def type-id='f25de2db' size-in-bits='64' id='7acc4163'/>
    <pointer-type-def type-id='8ec52b48' size-in-bits='64' id='dedf5359'/>
    <pointer-type-def type-id='dedf5359' size-in-bits='64' id='4c905e09'/>
    <pointer-type-def type-id='0edfceef' size-in-bits='64' id='4cee6a2e'/>
    <pointer-type-def type-id='4cee6a2e' size-in-bits='64' id='1f50e44c'/>
    <pointer-type-def type-id='42481de2' size-in-bits='64' id='4704a4c7'/>
    <pointer-type-def type-id='4704a4c7' size-in-bits='64' id='b94fa117'/>
    <pointer-type-def type-id='ec4517ef' size-in-bits='64' id='aaa328e0'/>
    <pointer-type-def type-id='aaa328e0' size-in-bits='64' id='68d935fe'/>
    <pointer-type-def type-id='cd1ab6ba' size-in-bits='64' id='46b9b743'/>
    <pointer-type-def type-id='46b9b743' size-in-bits='64' id='bf5bba4b'/>
    <pointer-type-def type-id='c0e4be71' size-in-bits='64' id='d07f4acc'/>
    <pointer-type-def type-id='d07f4acc' size-in-bits='64' id='1e62e812'/>
    <pointer-type-def type-id='6fc0f45b' size-in-bits='64' id='60d6a8b8'/>
    <pointer-type-def type-id='60d6a8b8' size-in-bits='64' id='03eb5dd6'/>
    <pointer-type-def type-id='bad7c8d8' size-in-bits='64' id='c356c07b'/>
    <pointer-type-def type-id='c356c07b' size-in-bits='64' id='d290bf83'/>
    <pointer-type-def type-id='b59d7dce' size-in-bits='64' id='78c01427'/>
    <pointer-type-def type-id='0dfe477b' size-in-bits='64' id='ddbe6b37'/>
    <pointer-type-def type-id='0c319a47' size-in-bits='64' id='ccb77b5b'/>
    <pointer-type-def type-id='b96825af' size-in-bits='64' id='ae3e8ca6'/>
    <pointer-type-def type-id='ae3e8ca6' size-in-bits='64' id='d8774064'/>
    <pointer-type-def type-id='48b5725f' size-in-bits='64' id='eaa32e2f'/>
    <class-decl name='saccade_context' is-struct='yes' visibility='default' is-declaration-only='yes' id='abf35161'/>
    <class-decl name='saccade_dataset' is-struct='yes' visibility='default' is-declaration-only='yes' id='7c256b2e'/>
    <class-decl name='saccade_episode' is-struct='yes' visibility='default' is-declaration-only='yes' id='4398f2fb'/>
    <class-decl name='saccade_image' is-struct='yes' visibility='default' is-declaration-only='yes' id='1c3ff43b'/>
    <class-decl name='saccade_loader' is-struct='yes' visibility='default' is-declaration-only='yes' id='632ea821'/>
    <class-decl name='saccade_options' is-struct='yes' visibility='default' is-declaration-only='yes' id='7e1fd218'/>
    <class-decl name='saccade_result' is-struct='yes' visibility='default' is-declaration-only='yes' id='914d9dbf'/>
    <class-decl name='saccade_saliency' is-struct='yes' visibility='default' is-declaration-only='yes' id='be73efa2'/>
    <class-decl name='saccade_selector' is-struct='yes' visibility='default' is-declaration-only='yes' id='47c042d3'/>
    <class-decl name='saccade_smt' is-struct='yes' visibility='default' is-declaration-only='yes' id='0ddffe26'/>
    <class-decl name='saccade_tdfn' is-struct='yes' visibility='default' is-declaration-only='yes' id='198df7ea'/>
    <class-decl name='saccade_trainer' is-struct='yes' visibility='default' is-declaration-only='yes' id='02098e5b'/>
    <type-decl name='void' id='48b5725f'/>
    <function-decl name='saccade_version' mangled-name='saccade_version' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_version'>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='saccade_error_message' mangled-name='saccade_error_message' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_error_message'>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='saccade_checkpoint_kind' mangled-name='saccade_checkpoint_kind' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_checkpoint_kind'>
      <parameter type-id='80f4b756' name='folder'/>
      <parameter type-id='4aafb922' name='kind'/>
      <return type-id='84a68fbd'/>
    </function-decl>
    <function-decl name='saccade_checkpoint_identify' mangled-name='saccade_checkpoint_identify' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_checkpoint_identify'>
      <parameter type-id='80f4b756' name='folder'/>
      <parameter type-id='d142df4f' name='options'/>
      <parameter type-id='4aafb922' name='kind'/>
      <return type-id='84a68fbd'/>
    </function-decl>
    <function-decl name='saccade_context_create' mangled-name='saccade_context_create' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_context_create'>
      <parameter type-id='d142df4f' name='options'/>
      <parameter type-id='213d65a9' name='context'/>
      <return type-id='84a68fbd'/>
    </function-decl>
    <function-decl name='saccade_context_destroy' mangled-name='saccade_context_destroy' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_context_destroy'>
      <parameter type-id='5f297179' name='context'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='saccade_context_threads' mangled-name='saccade_context_threads' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_context_threads'>
      <parameter type-id='ce652038' name='context'/>
      <return type-id='3ff5601b'/>
    </function-decl>
    <function-decl name='saccade_context_backend' mangled-name='saccade_context_backend' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_context_backend'>
      <parameter type-id='ce652038' name='context'/>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='saccade_context_description' mangled-name='saccade_context_description' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_context_description'>
      <parameter type-id='ce652038' name='context'/>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='saccade_dataset_open' mangled-name='saccade_dataset_open' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_dataset_open'>
      <parameter type-id='80f4b756' name='folder'/>
      <parameter type-id='d142df4f' name='options'/>
      <parameter type-id='f5dc6e0a' name='dataset'/>
      <return type-id='84a68fbd'/>
    </function-decl>
    <function-decl name='saccade_dataset_from_arrays' mangled-name='saccade_dataset_from_arrays' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_dataset_from_arrays'>
      <parameter type-id='d7d2e94c' name='first'/>
      <parameter type-id='9da381c4' name='picture_stride'/>
      <parameter type-id='1f526493' name='classes'/>
      <parameter type-id='b59d7dce' name='count'/>
      <parameter type-id='13956559' name='names'/>
      <parameter type-id='b59d7dce' name='name_count'/>
      <parameter type-id='f5dc6e0a' name='dataset'/>
      <return type-id='84a68fbd'/>
    </function-decl>
    <function-decl name='saccade_dataset_destroy' mangled-name='saccade_dataset_destroy' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_dataset_destroy'>
      <parameter type-id='89c94824' name='dataset'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='saccade_dataset_count' mangled-name='saccade_dataset_count' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_dataset_count'>
      <parameter type-id='3e5357b1' name='dataset'/>
      <return type-id='b59d7dce'/>
    </function-decl>
    <function-decl name='saccade_dataset_label' mangled-name='saccade_dataset_label' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_dataset_label'>
      <parameter type-id='3e5357b1' name='dataset'/>
      <parameter type-id='b59d7dce' name='sample'/>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='saccade_dataset_image' mangled-name='saccade_dataset_image' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_dataset_image'>
      <parameter type-id='3e5357b1' name='dataset'/>
      <parameter type-id='b59d7dce' name='sample'/>
      <parameter type-id='7acc4163' name='image'/>
      <return type-id='84a68fbd'/>
    </function-decl>
    <function-decl name='saccade_dataset_match' mangled-name='saccade_dataset_match' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_dataset_match'>
      <parameter type-id='3e5357b1' name='dataset'/>
      <parameter type-id='13956559' name='labels'/>
      <parameter type-id='b59d7dce' name='label_count'/>
      <parameter type-id='4aafb922' name='classes'/>
      <return type-id='84a68fbd'/>
    </function-decl>
    <function-decl name='saccade_draw_heat_map' mangled-name='saccade_draw_heat_map' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_draw_heat_map'>
      <parameter type-id='d3a8d47e' name='image'/>
      <parameter type-id='bc47ccdc' name='map'/>
      <parameter type-id='b59d7dce' name='count'/>
      <parameter type-id='7acc4163' name='picture'/>
      <return type-id='84a68fbd'/>
    </function-decl>
    <function-decl name='saccade_draw_patches' mangled-name='saccade_draw_patches' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_draw_patches'>
      <parameter type-id='d3a8d47e' name='image'/>
      <parameter type-id='3ff5601b' name='patch_size'/>
      <parameter type-id='1f526493' name='patches'/>
      <parameter type-id='b59d7dce' name='count'/>
      <parameter type-id='7acc4163' name='picture'/>
      <return type-id='84a68fbd'/>
    </function-decl>
    <function-decl name='saccade_draw_acuity' mangled-name='saccade_draw_acuity' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_draw_acuity'>
      <parameter type-id='d3a8d47e' name='image'/>
      <parameter type-id='3ff5601b' name='patch_size'/>
      <parameter type-id='bc47ccdc' name='acuity'/>
      <parameter type-id='b59d7dce' name='count'/>
      <parameter type-id='7acc4163' name='picture'/>
      <return type-id='84a68fbd'/>
    </function-decl>
    <function-decl name='saccade_draw_fixations' mangled-name='saccade_draw_fixations' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_draw_fixations'>
      <parameter type-id='60d6a8b8' name='model'/>
      <parameter type-id='d3a8d47e' name='image'/>
      <parameter type-id='1f526493' name='fixations'/>
      <parameter type-id='b59d7dce' name='count'/>
      <parameter type-id='7acc4163' name='picture'/>
      <return type-id='84a68fbd'/>
    </function-decl>
    <function-decl name='saccade_episode_create' mangled-name='saccade_episode_create' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_episode_create'>
      <parameter type-id='60d6a8b8' name='model'/>
      <parameter type-id='d142df4f' name='options'/>
      <parameter type-id='8b2539a3' name='episode'/>
      <return type-id='84a68fbd'/>
    </function-decl>
    <function-decl name='saccade_episode_destroy' mangled-name='saccade_episode_destroy' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_episode_destroy'>
      <parameter type-id='012d319b' name='episode'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='saccade_episode_begin' mangled-name='saccade_episode_begin' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_episode_begin'>
      <parameter type-id='012d319b' name='episode'/>
      <parameter type-id='d3a8d47e' name='image'/>
      <return type-id='84a68fbd'/>
    </function-decl>
    <function-decl name='saccade_episode_begin_overview' mangled-name='saccade_episode_begin_overview' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_episode_begin_overview'>
      <parameter type-id='012d319b' name='episode'/>
      <parameter type-id='d3a8d47e' name='overview'/>
      <return type-id='84a68fbd'/>
    </function-decl>
    <function-decl name='saccade_episode_is_done' mangled-name='saccade_episode_is_done' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_episode_is_done'>
      <parameter type-id='c86823fa' name='episode'/>
      <return type-id='3ff5601b'/>
    </function-decl>
    <function-decl name='saccade_episode_propose' mangled-name='saccade_episode_propose' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_episode_propose'>
      <parameter type-id='012d319b' name='episode'/>
      <parameter type-id='4aafb922' name='x'/>
      <parameter type-id='4aafb922' name='y'/>
      <return type-id='84a68fbd'/>
    </function-decl>
    <function-decl name='saccade_episode_fixate' mangled-name='saccade_episode_fixate' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_episode_fixate'>
      <parameter type-id='012d319b' name='episode'/>
      <parameter type-id='3ff5601b' name='x'/>
      <parameter type-id='3ff5601b' name='y'/>
      <parameter type-id='d3a8d47e' name='region'/>
      <return type-id='84a68fbd'/>
    </function-decl>
    <function-decl name='saccade_episode_result' mangled-name='saccade_episode_result' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_episode_result'>
      <parameter type-id='c86823fa' name='episode'/>
      <return type-id='bb76dc88'/>
    </function-decl>
    <function-decl name='saccade_episode_read' mangled-name='saccade_episode_read' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_episode_read'>
      <parameter type-id='012d319b' name='episode'/>
      <parameter type-id='3ff5601b' name='head'/>
      <parameter type-id='361f7a7d' name='values'/>
      <parameter type-id='b59d7dce' name='count'/>
      <return type-id='84a68fbd'/>
    </function-decl>
    <function-decl name='saccade_episode_reconstruct' mangled-name='saccade_episode_reconstruct' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_episode_reconstruct'>
      <parameter type-id='012d319b' name='episode'/>
      <parameter type-id='7acc4163' name='image'/>
      <return type-id='84a68fbd'/>
    </function-decl>
    <function-decl name='saccade_image_load' mangled-name='saccade_image_load' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_image_load'>
      <parameter type-id='80f4b756' name='path'/>
      <parameter type-id='d142df4f' name='options'/>
      <parameter type-id='7acc4163' name='image'/>
      <return type-id='84a68fbd'/>
    </function-decl>
    <function-decl name='saccade_image_decode' mangled-name='saccade_image_decode' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_image_decode'>
      <parameter type-id='eaa32e2f' name='bytes'/>
      <parameter type-id='b59d7dce' name='size'/>
      <parameter type-id='d142df4f' name='options'/>
      <parameter type-id='7acc4163' name='image'/>
      <return type-id='84a68fbd'/>
    </function-decl>
    <function-decl name='saccade_image_wrap' mangled-name='saccade_image_wrap' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_image_wrap'>
      <parameter type-id='eaa32e2f' name='pixels'/>
      <parameter type-id='3ff5601b' name='width'/>
      <parameter type-id='3ff5601b' name='height'/>
      <parameter type-id='9da381c4' name='row_stride'/>
      <parameter type-id='3ff5601b' name='format'/>
      <parameter type-id='7acc4163' name='image'/>
      <return type-id='84a68fbd'/>
    </function-decl>
    <function-decl name='saccade_image_from_view' mangled-name='saccade_image_from_view' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_image_from_view'>
      <parameter type-id='d7d2e94c' name='view'/>
      <parameter type-id='7acc4163' name='image'/>
      <return type-id='84a68fbd'/>
    </function-decl>
    <function-decl name='saccade_image_destroy' mangled-name='saccade_image_destroy' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_image_destroy'>
      <parameter type-id='f25de2db' name='image'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='saccade_image_width' mangled-name='saccade_image_width' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_image_width'>
      <parameter type-id='d3a8d47e' name='image'/>
      <return type-id='3ff5601b'/>
    </function-decl>
    <function-decl name='saccade_image_height' mangled-name='saccade_image_height' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_image_height'>
      <parameter type-id='d3a8d47e' name='image'/>
      <return type-id='3ff5601b'/>
    </function-decl>
    <function-decl name='saccade_image_read' mangled-name='saccade_image_read' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_image_read'>
      <parameter type-id='d3a8d47e' name='image'/>
      <parameter type-id='ae3e8ca6' name='rgb'/>
      <parameter type-id='b59d7dce' name='size'/>
      <return type-id='84a68fbd'/>
    </function-decl>
    <function-decl name='saccade_image_resize' mangled-name='saccade_image_resize' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_image_resize'>
      <parameter type-id='d3a8d47e' name='image'/>
      <parameter type-id='3ff5601b' name='width'/>
      <parameter type-id='3ff5601b' name='height'/>
      <parameter type-id='3ff5601b' name='filter'/>
      <parameter type-id='7acc4163' name='resized'/>
      <return type-id='84a68fbd'/>
    </function-decl>
    <function-decl name='saccade_image_encode_png' mangled-name='saccade_image_encode_png' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_image_encode_png'>
      <parameter type-id='d3a8d47e' name='image'/>
      <parameter type-id='d8774064' name='bytes'/>
      <parameter type-id='78c01427' name='size'/>
      <return type-id='84a68fbd'/>
    </function-decl>
    <function-decl name='saccade_bytes_destroy' mangled-name='saccade_bytes_destroy' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_bytes_destroy'>
      <parameter type-id='ae3e8ca6' name='bytes'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='saccade_smt_loader' mangled-name='saccade_smt_loader' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_smt_loader'>
      <parameter type-id='a07f5191' name='model'/>
      <parameter type-id='d142df4f' name='options'/>
      <parameter type-id='4c905e09' name='loader'/>
      <return type-id='84a68fbd'/>
    </function-decl>
    <function-decl name='saccade_tdfn_loader' mangled-name='saccade_tdfn_loader' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_tdfn_loader'>
      <parameter type-id='bc171273' name='model'/>
      <parameter type-id='d142df4f' name='options'/>
      <parameter type-id='4c905e09' name='loader'/>
      <return type-id='84a68fbd'/>
    </function-decl>
    <function-decl name='saccade_loader_destroy' mangled-name='saccade_loader_destroy' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_loader_destroy'>
      <parameter type-id='dedf5359' name='loader'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='saccade_loader_add_file' mangled-name='saccade_loader_add_file' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_loader_add_file'>
      <parameter type-id='dedf5359' name='loader'/>
      <parameter type-id='80f4b756' name='path'/>
      <return type-id='84a68fbd'/>
    </function-decl>
    <function-decl name='saccade_loader_add_bytes' mangled-name='saccade_loader_add_bytes' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_loader_add_bytes'>
      <parameter type-id='dedf5359' name='loader'/>
      <parameter type-id='eaa32e2f' name='bytes'/>
      <parameter type-id='b59d7dce' name='size'/>
      <return type-id='84a68fbd'/>
    </function-decl>
    <function-decl name='saccade_loader_add_sample' mangled-name='saccade_loader_add_sample' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_loader_add_sample'>
      <parameter type-id='dedf5359' name='loader'/>
      <parameter type-id='3e5357b1' name='dataset'/>
      <parameter type-id='b59d7dce' name='sample'/>
      <return type-id='84a68fbd'/>
    </function-decl>
    <function-decl name='saccade_loader_next' mangled-name='saccade_loader_next' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_loader_next'>
      <parameter type-id='dedf5359' name='loader'/>
      <parameter type-id='7acc4163' name='image'/>
      <return type-id='84a68fbd'/>
    </function-decl>
    <function-decl name='saccade_options_create' mangled-name='saccade_options_create' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_options_create'>
      <parameter type-id='1f50e44c' name='options'/>
      <return type-id='84a68fbd'/>
    </function-decl>
    <function-decl name='saccade_options_destroy' mangled-name='saccade_options_destroy' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_options_destroy'>
      <parameter type-id='4cee6a2e' name='options'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='saccade_options_set_int' mangled-name='saccade_options_set_int' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_options_set_int'>
      <parameter type-id='4cee6a2e' name='options'/>
      <parameter type-id='80f4b756' name='name'/>
      <parameter type-id='9da381c4' name='value'/>
      <return type-id='84a68fbd'/>
    </function-decl>
    <function-decl name='saccade_options_set_float' mangled-name='saccade_options_set_float' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_options_set_float'>
      <parameter type-id='4cee6a2e' name='options'/>
      <parameter type-id='80f4b756' name='name'/>
      <parameter type-id='a0eb0f08' name='value'/>
      <return type-id='84a68fbd'/>
    </function-decl>
    <function-decl name='saccade_options_set_string' mangled-name='saccade_options_set_string' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_options_set_string'>
      <parameter type-id='4cee6a2e' name='options'/>
      <parameter type-id='80f4b756' name='name'/>
      <parameter type-id='80f4b756' name='value'/>
      <return type-id='84a68fbd'/>
    </function-decl>
    <function-decl name='saccade_options_parse' mangled-name='saccade_options_parse' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_options_parse'>
      <parameter type-id='4cee6a2e' name='options'/>
      <parameter type-id='80f4b756' name='name'/>
      <parameter type-id='80f4b756' name='text'/>
      <return type-id='84a68fbd'/>
    </function-decl>
    <function-decl name='saccade_options_get_int' mangled-name='saccade_options_get_int' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_options_get_int'>
      <parameter type-id='d142df4f' name='options'/>
      <parameter type-id='80f4b756' name='name'/>
      <parameter type-id='cb785ebf' name='value'/>
      <return type-id='84a68fbd'/>
    </function-decl>
    <function-decl name='saccade_options_get_float' mangled-name='saccade_options_get_float' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_options_get_float'>
      <parameter type-id='d142df4f' name='options'/>
      <parameter type-id='80f4b756' name='name'/>
      <parameter type-id='7408d286' name='value'/>
      <return type-id='84a68fbd'/>
    </function-decl>
    <function-decl name='saccade_options_get_string' mangled-name='saccade_options_get_string' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_options_get_string'>
      <parameter type-id='d142df4f' name='options'/>
      <parameter type-id='80f4b756' name='name'/>
      <parameter type-id='7d3cd834' name='value'/>
      <return type-id='84a68fbd'/>
    </function-decl>
    <function-decl name='saccade_options_set_progress' mangled-name='saccade_options_set_progress' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_options_set_progress'>
      <parameter type-id='4cee6a2e' name='options'/>
      <parameter type-id='93709c54' name='callback'/>
      <parameter type-id='eaa32e2f' name='user'/>
      <return type-id='84a68fbd'/>
    </function-decl>
    <function-decl name='saccade_options_set_stream' mangled-name='saccade_options_set_stream' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_options_set_stream'>
      <parameter type-id='4cee6a2e' name='options'/>
      <parameter type-id='eaa32e2f' name='stream'/>
      <return type-id='84a68fbd'/>
    </function-decl>
    <function-decl name='saccade_options_set_all_reduce' mangled-name='saccade_options_set_all_reduce' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_options_set_all_reduce'>
      <parameter type-id='4cee6a2e' name='options'/>
      <parameter type-id='a6a63ce5' name='callback'/>
      <parameter type-id='eaa32e2f' name='user'/>
      <parameter type-id='3ff5601b' name='rank'/>
      <parameter type-id='3ff5601b' name='ranks'/>
      <return type-id='84a68fbd'/>
    </function-decl>
    <function-decl name='saccade_option_at' mangled-name='saccade_option_at' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_option_at'>
      <parameter type-id='b59d7dce' name='index'/>
      <return type-id='0abae8df'/>
    </function-decl>
    <function-decl name='saccade_result_create' mangled-name='saccade_result_create' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_result_create'>
      <parameter type-id='b94fa117' name='result'/>
      <return type-id='84a68fbd'/>
    </function-decl>
    <function-decl name='saccade_result_destroy' mangled-name='saccade_result_destroy' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_result_destroy'>
      <parameter type-id='4704a4c7' name='result'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='saccade_result_set_input_buffer' mangled-name='saccade_result_set_input_buffer' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_result_set_input_buffer'>
      <parameter type-id='4704a4c7' name='result'/>
      <parameter type-id='ae3e8ca6' name='pixels'/>
      <parameter type-id='b59d7dce' name='size'/>
      <return type-id='84a68fbd'/>
    </function-decl>
    <function-decl name='saccade_result_count' mangled-name='saccade_result_count' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_result_count'>
      <parameter type-id='bb76dc88' name='result'/>
      <return type-id='b59d7dce'/>
    </function-decl>
    <function-decl name='saccade_result_logits' mangled-name='saccade_result_logits' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_result_logits'>
      <parameter type-id='bb76dc88' name='result'/>
      <parameter type-id='b59d7dce' name='image'/>
      <parameter type-id='78c01427' name='length'/>
      <return type-id='bc47ccdc'/>
    </function-decl>
    <function-decl name='saccade_result_probabilities' mangled-name='saccade_result_probabilities' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_result_probabilities'>
      <parameter type-id='bb76dc88' name='result'/>
      <parameter type-id='b59d7dce' name='image'/>
      <parameter type-id='78c01427' name='length'/>
      <return type-id='bc47ccdc'/>
    </function-decl>
    <function-decl name='saccade_result_embedding' mangled-name='saccade_result_embedding' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_result_embedding'>
      <parameter type-id='bb76dc88' name='result'/>
      <parameter type-id='b59d7dce' name='image'/>
      <parameter type-id='78c01427' name='length'/>
      <return type-id='bc47ccdc'/>
    </function-decl>
    <function-decl name='saccade_result_patches' mangled-name='saccade_result_patches' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_result_patches'>
      <parameter type-id='bb76dc88' name='result'/>
      <parameter type-id='b59d7dce' name='image'/>
      <parameter type-id='78c01427' name='length'/>
      <return type-id='1f526493'/>
    </function-decl>
    <function-decl name='saccade_result_acuity' mangled-name='saccade_result_acuity' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_result_acuity'>
      <parameter type-id='bb76dc88' name='result'/>
      <parameter type-id='b59d7dce' name='image'/>
      <parameter type-id='78c01427' name='length'/>
      <return type-id='bc47ccdc'/>
    </function-decl>
    <function-decl name='saccade_result_fixations' mangled-name='saccade_result_fixations' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_result_fixations'>
      <parameter type-id='bb76dc88' name='result'/>
      <parameter type-id='b59d7dce' name='image'/>
      <parameter type-id='78c01427' name='length'/>
      <return type-id='1f526493'/>
    </function-decl>
    <function-decl name='saccade_result_macs' mangled-name='saccade_result_macs' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_result_macs'>
      <parameter type-id='bb76dc88' name='result'/>
      <parameter type-id='b59d7dce' name='image'/>
      <return type-id='9da381c4'/>
    </function-decl>
    <function-decl name='saccade_result_top' mangled-name='saccade_result_top' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_result_top'>
      <parameter type-id='bb76dc88' name='result'/>
      <parameter type-id='b59d7dce' name='image'/>
      <parameter type-id='4aafb922' name='classes'/>
      <parameter type-id='b59d7dce' name='count'/>
      <return type-id='b59d7dce'/>
    </function-decl>
    <function-decl name='saccade_saliency_create' mangled-name='saccade_saliency_create' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_saliency_create'>
      <parameter type-id='5f297179' name='context'/>
      <parameter type-id='d142df4f' name='options'/>
      <parameter type-id='68d935fe' name='chain'/>
      <return type-id='84a68fbd'/>
    </function-decl>
    <function-decl name='saccade_saliency_destroy' mangled-name='saccade_saliency_destroy' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_saliency_destroy'>
      <parameter type-id='aaa328e0' name='chain'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='saccade_saliency_run' mangled-name='saccade_saliency_run' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_saliency_run'>
      <parameter type-id='aaa328e0' name='chain'/>
      <parameter type-id='d3a8d47e' name='image'/>
      <return type-id='84a68fbd'/>
    </function-decl>
    <function-decl name='saccade_saliency_read' mangled-name='saccade_saliency_read' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_saliency_read'>
      <parameter type-id='aaa328e0' name='chain'/>
      <parameter type-id='3ff5601b' name='stage'/>
      <parameter type-id='361f7a7d' name='values'/>
      <parameter type-id='b59d7dce' name='count'/>
      <return type-id='84a68fbd'/>
    </function-decl>
    <function-decl name='saccade_selector_create' mangled-name='saccade_selector_create' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_selector_create'>
      <parameter type-id='5f297179' name='context'/>
      <parameter type-id='d142df4f' name='options'/>
      <parameter type-id='bf5bba4b' name='selector'/>
      <return type-id='84a68fbd'/>
    </function-decl>
    <function-decl name='saccade_selector_destroy' mangled-name='saccade_selector_destroy' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_selector_destroy'>
      <parameter type-id='46b9b743' name='selector'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='saccade_selector_select' mangled-name='saccade_selector_select' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_selector_select'>
      <parameter type-id='46b9b743' name='selector'/>
      <parameter type-id='d3a8d47e' name='image'/>
      <parameter type-id='3ff5601b' name='count'/>
      <parameter type-id='4aafb922' name='patches'/>
      <return type-id='84a68fbd'/>
    </function-decl>
    <function-decl name='saccade_selector_select_batch' mangled-name='saccade_selector_select_batch' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_selector_select_batch'>
      <parameter type-id='46b9b743' name='selector'/>
      <parameter type-id='d834e10e' name='images'/>
      <parameter type-id='b59d7dce' name='image_count'/>
      <parameter type-id='3ff5601b' name='count'/>
      <parameter type-id='4aafb922' name='patches'/>
      <return type-id='84a68fbd'/>
    </function-decl>
    <function-decl name='saccade_selector_select_map' mangled-name='saccade_selector_select_map' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_selector_select_map'>
      <parameter type-id='46b9b743' name='selector'/>
      <parameter type-id='d7d2e94c' name='map'/>
      <parameter type-id='3ff5601b' name='count'/>
      <parameter type-id='4aafb922' name='patches'/>
      <return type-id='84a68fbd'/>
    </function-decl>
    <function-decl name='saccade_selector_scores' mangled-name='saccade_selector_scores' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_selector_scores'>
      <parameter type-id='46b9b743' name='selector'/>
      <parameter type-id='361f7a7d' name='scores'/>
      <parameter type-id='b59d7dce' name='count'/>
      <return type-id='84a68fbd'/>
    </function-decl>
    <function-decl name='saccade_smt_load' mangled-name='saccade_smt_load' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_smt_load'>
      <parameter type-id='5f297179' name='context'/>
      <parameter type-id='80f4b756' name='folder'/>
      <parameter type-id='d142df4f' name='options'/>
      <parameter type-id='1e62e812' name='model'/>
      <return type-id='84a68fbd'/>
    </function-decl>
    <function-decl name='saccade_smt_destroy' mangled-name='saccade_smt_destroy' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_smt_destroy'>
      <parameter type-id='d07f4acc' name='model'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='saccade_smt_classify' mangled-name='saccade_smt_classify' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_smt_classify'>
      <parameter type-id='d07f4acc' name='model'/>
      <parameter type-id='d834e10e' name='images'/>
      <parameter type-id='b59d7dce' name='count'/>
      <parameter type-id='d142df4f' name='options'/>
      <parameter type-id='4704a4c7' name='result'/>
      <return type-id='84a68fbd'/>
    </function-decl>
    <function-decl name='saccade_smt_classify_patches' mangled-name='saccade_smt_classify_patches' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_smt_classify_patches'>
      <parameter type-id='d07f4acc' name='model'/>
      <parameter type-id='d834e10e' name='images'/>
      <parameter type-id='b59d7dce' name='count'/>
      <parameter type-id='1f526493' name='patches'/>
      <parameter type-id='1f526493' name='patch_counts'/>
      <parameter type-id='d142df4f' name='options'/>
      <parameter type-id='4704a4c7' name='result'/>
      <return type-id='84a68fbd'/>
    </function-decl>
    <function-decl name='saccade_smt_calibrate' mangled-name='saccade_smt_calibrate' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_smt_calibrate'>
      <parameter type-id='d07f4acc' name='model'/>
      <parameter type-id='d834e10e' name='images'/>
      <parameter type-id='b59d7dce' name='count'/>
      <parameter type-id='d142df4f' name='options'/>
      <parameter type-id='80f4b756' name='path'/>
      <return type-id='84a68fbd'/>
    </function-decl>
    <function-decl name='saccade_smt_prepare' mangled-name='saccade_smt_prepare' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_smt_prepare'>
      <parameter type-id='a07f5191' name='model'/>
      <parameter type-id='d3a8d47e' name='image'/>
      <parameter type-id='7acc4163' name='prepared'/>
      <return type-id='84a68fbd'/>
    </function-decl>
    <function-decl name='saccade_smt_saliency' mangled-name='saccade_smt_saliency' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_smt_saliency'>
      <parameter type-id='a07f5191' name='model'/>
      <parameter type-id='68d935fe' name='chain'/>
      <return type-id='84a68fbd'/>
    </function-decl>
    <function-decl name='saccade_smt_property' mangled-name='saccade_smt_property' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_smt_property'>
      <parameter type-id='a07f5191' name='model'/>
      <parameter type-id='3ff5601b' name='property'/>
      <return type-id='9da381c4'/>
    </function-decl>
    <function-decl name='saccade_smt_label' mangled-name='saccade_smt_label' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_smt_label'>
      <parameter type-id='a07f5191' name='model'/>
      <parameter type-id='3ff5601b' name='class_index'/>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='saccade_tdfn_load' mangled-name='saccade_tdfn_load' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_tdfn_load'>
      <parameter type-id='5f297179' name='context'/>
      <parameter type-id='80f4b756' name='folder'/>
      <parameter type-id='d142df4f' name='options'/>
      <parameter type-id='03eb5dd6' name='model'/>
      <return type-id='84a68fbd'/>
    </function-decl>
    <function-decl name='saccade_tdfn_destroy' mangled-name='saccade_tdfn_destroy' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_tdfn_destroy'>
      <parameter type-id='60d6a8b8' name='model'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='saccade_tdfn_classify' mangled-name='saccade_tdfn_classify' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_tdfn_classify'>
      <parameter type-id='60d6a8b8' name='model'/>
      <parameter type-id='d834e10e' name='images'/>
      <parameter type-id='b59d7dce' name='count'/>
      <parameter type-id='d142df4f' name='options'/>
      <parameter type-id='4704a4c7' name='result'/>
      <return type-id='84a68fbd'/>
    </function-decl>
    <function-decl name='saccade_tdfn_prepare' mangled-name='saccade_tdfn_prepare' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_tdfn_prepare'>
      <parameter type-id='bc171273' name='model'/>
      <parameter type-id='d3a8d47e' name='image'/>
      <parameter type-id='7acc4163' name='prepared'/>
      <return type-id='84a68fbd'/>
    </function-decl>
    <function-decl name='saccade_tdfn_property' mangled-name='saccade_tdfn_property' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_tdfn_property'>
      <parameter type-id='bc171273' name='model'/>
      <parameter type-id='3ff5601b' name='property'/>
      <return type-id='9da381c4'/>
    </function-decl>
    <function-decl name='saccade_tdfn_label' mangled-name='saccade_tdfn_label' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_tdfn_label'>
      <parameter type-id='bc171273' name='model'/>
      <parameter type-id='3ff5601b' name='class_index'/>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='saccade_tdfn_low_resolution_channel' mangled-name='saccade_tdfn_low_resolution_channel' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_tdfn_low_resolution_channel'>
      <parameter type-id='60d6a8b8' name='model'/>
      <parameter type-id='d3a8d47e' name='overview'/>
      <parameter type-id='361f7a7d' name='pair'/>
      <return type-id='84a68fbd'/>
    </function-decl>
    <function-decl name='saccade_tdfn_high_resolution_channel' mangled-name='saccade_tdfn_high_resolution_channel' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_tdfn_high_resolution_channel'>
      <parameter type-id='60d6a8b8' name='model'/>
      <parameter type-id='d3a8d47e' name='region'/>
      <parameter type-id='3ff5601b' name='x'/>
      <parameter type-id='3ff5601b' name='y'/>
      <parameter type-id='361f7a7d' name='pair'/>
      <return type-id='84a68fbd'/>
    </function-decl>
    <function-decl name='saccade_tdfn_hybrid_encoder' mangled-name='saccade_tdfn_hybrid_encoder' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_tdfn_hybrid_encoder'>
      <parameter type-id='60d6a8b8' name='model'/>
      <parameter type-id='bc47ccdc' name='work_memory'/>
      <parameter type-id='b59d7dce' name='pair_count'/>
      <parameter type-id='361f7a7d' name='pair'/>
      <return type-id='84a68fbd'/>
    </function-decl>
    <function-decl name='saccade_tdfn_head' mangled-name='saccade_tdfn_head' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_tdfn_head'>
      <parameter type-id='60d6a8b8' name='model'/>
      <parameter type-id='3ff5601b' name='head'/>
      <parameter type-id='bc47ccdc' name='pair'/>
      <parameter type-id='361f7a7d' name='values'/>
      <parameter type-id='b59d7dce' name='count'/>
      <return type-id='84a68fbd'/>
    </function-decl>
    <function-decl name='saccade_trainer_create' mangled-name='saccade_trainer_create' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_trainer_create'>
      <parameter type-id='5f297179' name='context'/>
      <parameter type-id='3e5357b1' name='dataset'/>
      <parameter type-id='80f4b756' name='folder'/>
      <parameter type-id='d142df4f' name='options'/>
      <parameter type-id='d290bf83' name='trainer'/>
      <return type-id='84a68fbd'/>
    </function-decl>
    <function-decl name='saccade_trainer_destroy' mangled-name='saccade_trainer_destroy' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_trainer_destroy'>
      <parameter type-id='c356c07b' name='trainer'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='saccade_trainer_plan' mangled-name='saccade_trainer_plan' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_trainer_plan'>
      <parameter type-id='5f297179' name='context'/>
      <parameter type-id='3e5357b1' name='dataset'/>
      <parameter type-id='80f4b756' name='folder'/>
      <parameter type-id='d142df4f' name='options'/>
      <parameter type-id='78c01427' name='backend_bytes'/>
      <parameter type-id='78c01427' name='host_bytes'/>
      <return type-id='84a68fbd'/>
    </function-decl>
    <function-decl name='saccade_trainer_run' mangled-name='saccade_trainer_run' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_trainer_run'>
      <parameter type-id='c356c07b' name='trainer'/>
      <parameter type-id='d142df4f' name='options'/>
      <return type-id='84a68fbd'/>
    </function-decl>
    <function-decl name='saccade_trainer_backward' mangled-name='saccade_trainer_backward' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_trainer_backward'>
      <parameter type-id='c356c07b' name='trainer'/>
      <parameter type-id='d834e10e' name='images'/>
      <parameter type-id='1f526493' name='classes'/>
      <parameter type-id='b59d7dce' name='count'/>
      <parameter type-id='7408d286' name='loss'/>
      <return type-id='84a68fbd'/>
    </function-decl>
    <function-decl name='saccade_trainer_gradient' mangled-name='saccade_trainer_gradient' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_trainer_gradient'>
      <parameter type-id='c356c07b' name='trainer'/>
      <parameter type-id='8a8d96f5' name='values'/>
      <parameter type-id='cb785ebf' name='count'/>
      <parameter type-id='4aafb922' name='device'/>
      <return type-id='84a68fbd'/>
    </function-decl>
    <function-decl name='saccade_trainer_parameter' mangled-name='saccade_trainer_parameter' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_trainer_parameter'>
      <parameter type-id='dabc7fe6' name='trainer'/>
      <parameter type-id='b59d7dce' name='index'/>
      <parameter type-id='cb785ebf' name='offset'/>
      <parameter type-id='cb785ebf' name='count'/>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='saccade_trainer_update' mangled-name='saccade_trainer_update' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_trainer_update'>
      <parameter type-id='c356c07b' name='trainer'/>
      <parameter type-id='a0eb0f08' name='learning_rate'/>
      <return type-id='84a68fbd'/>
    </function-decl>
    <function-decl name='saccade_trainer_save' mangled-name='saccade_trainer_save' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_trainer_save'>
      <parameter type-id='c356c07b' name='trainer'/>
      <return type-id='84a68fbd'/>
    </function-decl>
    <function-decl name='saccade_trainer_metric' mangled-name='saccade_trainer_metric' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_trainer_metric'>
      <parameter type-id='dabc7fe6' name='trainer'/>
      <parameter type-id='3ff5601b' name='metric'/>
      <return type-id='a0eb0f08'/>
    </function-decl>
    <function-decl name='saccade_trainer_phase' mangled-name='saccade_trainer_phase' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_trainer_phase'>
      <parameter type-id='dabc7fe6' name='trainer'/>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='saccade_trainer_label' mangled-name='saccade_trainer_label' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_trainer_label'>
      <parameter type-id='dabc7fe6' name='trainer'/>
      <parameter type-id='3ff5601b' name='class_index'/>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='saccade_trainer_unreadable' mangled-name='saccade_trainer_unreadable' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='saccade_trainer_unreadable'>
      <parameter type-id='dabc7fe6' name='trainer'/>
      <parameter type-id='b59d7dce' name='index'/>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-type size-in-bits='64' id='0dfe477b'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='361f7a7d'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='3ff5601b'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='3ff5601b'/>
    </function-type>
    <function-type size-in-bits='64' id='0c319a47'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='9da381c4'/>
      <return type-id='3ff5601b'/>
    </function-type>
  </abi-instr>
</abi-corpus>
