"""The C interface as ctypes sees it. ctypes releases the GIL for every call."""

import ctypes
from ctypes import c_char_p as text
from ctypes import c_double, c_float, c_uint32
from ctypes import c_int32 as int32
from ctypes import c_int64 as int64
from ctypes import c_size_t as size
from ctypes import c_void_p as pointer
from typing import Any

from _libsaccade_files import library_path


class View(ctypes.Structure):
    _fields_ = (
        ("size", c_uint32),
        ("format", int32),
        ("type", int32),
        ("device", int32),
        ("data", pointer),
        ("width", int32),
        ("height", int32),
        ("row_stride", int64),
        ("pixel_stride", int64),
        ("channel_stride", int64),
        ("black", c_float),
        ("white", c_float),
    )


class OptionInfo(ctypes.Structure):
    _fields_ = (
        ("size", c_uint32),
        ("type", int32),
        ("scopes", c_uint32),
        ("name", text),
        ("help", text),
        ("choices", text),
        ("default_text", text),
        ("default_number", c_double),
        ("minimum", c_double),
        ("maximum", c_double),
    )


ProgressCallback = ctypes.CFUNCTYPE(int32, pointer, int64, int64)
AllReduceCallback = ctypes.CFUNCTYPE(int32, pointer, pointer, int64, int32, pointer)
status = int32

# Name without "saccade_": the result's type, then the arguments'.
SIGNATURES: dict[str, tuple[Any, ...]] = {
    "version": (text,),
    "error_message": (text,),
    "options_create": (status, pointer),
    "options_destroy": (None, pointer),
    "options_set_int": (status, pointer, text, int64),
    "options_set_float": (status, pointer, text, c_double),
    "options_set_string": (status, pointer, text, text),
    "options_set_stream": (status, pointer, pointer),
    "options_set_progress": (status, pointer, ProgressCallback, pointer),
    "options_set_all_reduce": (status, pointer, AllReduceCallback, pointer, int32, int32),
    "option_at": (ctypes.POINTER(OptionInfo), size),
    "context_create": (status, pointer, pointer),
    "context_destroy": (None, pointer),
    "context_threads": (int32, pointer),
    "context_backend": (text, pointer),
    "context_description": (text, pointer),
    "image_load": (status, text, pointer, pointer),
    "image_decode": (status, pointer, size, pointer, pointer),
    "image_from_view": (status, pointer, pointer),
    "image_destroy": (None, pointer),
    "image_width": (int32, pointer),
    "image_height": (int32, pointer),
    "image_read": (status, pointer, pointer, size),
    "image_resize": (status, pointer, int32, int32, int32, pointer),
    "image_encode_png": (status, pointer, pointer, pointer),
    "bytes_destroy": (None, pointer),
    "draw_heat_map": (status, pointer, pointer, size, pointer),
    "draw_patches": (status, pointer, int32, pointer, size, pointer),
    "draw_acuity": (status, pointer, int32, pointer, size, pointer),
    "draw_fixations": (status, pointer, pointer, pointer, size, pointer),
    "dataset_from_arrays": (status, pointer, int64, pointer, size, pointer, size, pointer),
    "dataset_open": (status, text, pointer, pointer),
    "dataset_destroy": (None, pointer),
    "dataset_count": (size, pointer),
    "dataset_label": (text, pointer, size),
    "dataset_image": (status, pointer, size, pointer),
    "dataset_match": (status, pointer, pointer, size, pointer),
    "saliency_create": (status, pointer, pointer, pointer),
    "saliency_destroy": (None, pointer),
    "saliency_run": (status, pointer, pointer),
    "saliency_read": (status, pointer, int32, pointer, size),
    "selector_create": (status, pointer, pointer, pointer),
    "selector_destroy": (None, pointer),
    "selector_select": (status, pointer, pointer, int32, pointer),
    "selector_select_batch": (status, pointer, pointer, size, int32, pointer),
    "selector_select_map": (status, pointer, pointer, int32, pointer),
    "selector_scores": (status, pointer, pointer, size),
    "result_create": (status, pointer),
    "result_destroy": (None, pointer),
    "result_set_input_buffer": (status, pointer, pointer, size),
    "result_count": (size, pointer),
    "result_logits": (pointer, pointer, size, pointer),
    "result_probabilities": (pointer, pointer, size, pointer),
    "result_embedding": (pointer, pointer, size, pointer),
    "result_acuity": (pointer, pointer, size, pointer),
    "result_patches": (pointer, pointer, size, pointer),
    "result_fixations": (pointer, pointer, size, pointer),
    "result_macs": (int64, pointer, size),
    "result_top": (size, pointer, size, pointer, size),
    "checkpoint_identify": (status, text, pointer, pointer),
    "checkpoint_kind": (status, text, pointer),
    "smt_load": (status, pointer, text, pointer, pointer),
    "smt_destroy": (None, pointer),
    "smt_classify": (status, pointer, pointer, size, pointer, pointer),
    "smt_classify_patches": (status, pointer, pointer, size, pointer, pointer, pointer, pointer),
    "smt_calibrate": (status, pointer, pointer, size, pointer, text),
    "smt_prepare": (status, pointer, pointer, pointer),
    "smt_property": (int64, pointer, int32),
    "smt_label": (text, pointer, int32),
    "smt_saliency": (status, pointer, pointer),
    "tdfn_load": (status, pointer, text, pointer, pointer),
    "tdfn_destroy": (None, pointer),
    "tdfn_classify": (status, pointer, pointer, size, pointer, pointer),
    "tdfn_prepare": (status, pointer, pointer, pointer),
    "tdfn_property": (int64, pointer, int32),
    "tdfn_label": (text, pointer, int32),
    "tdfn_low_resolution_channel": (status, pointer, pointer, pointer),
    "tdfn_high_resolution_channel": (status, pointer, pointer, int32, int32, pointer),
    "tdfn_hybrid_encoder": (status, pointer, pointer, size, pointer),
    "tdfn_head": (status, pointer, int32, pointer, pointer, size),
    "smt_loader": (status, pointer, pointer, pointer),
    "tdfn_loader": (status, pointer, pointer, pointer),
    "loader_destroy": (None, pointer),
    "loader_add_file": (status, pointer, text),
    "loader_add_bytes": (status, pointer, pointer, size),
    "loader_next": (status, pointer, pointer),
    "episode_create": (status, pointer, pointer, pointer),
    "episode_destroy": (None, pointer),
    "episode_begin": (status, pointer, pointer),
    "episode_begin_overview": (status, pointer, pointer),
    "episode_is_done": (int32, pointer),
    "episode_propose": (status, pointer, pointer, pointer),
    "episode_fixate": (status, pointer, int32, int32, pointer),
    "episode_result": (pointer, pointer),
    "episode_read": (status, pointer, int32, pointer, size),
    "episode_reconstruct": (status, pointer, pointer),
    "trainer_create": (status, pointer, pointer, text, pointer, pointer),
    "trainer_destroy": (None, pointer),
    "trainer_run": (status, pointer, pointer),
    "trainer_plan": (status, pointer, pointer, text, pointer, pointer, pointer),
    "trainer_backward": (status, pointer, pointer, pointer, size, pointer),
    "trainer_gradient": (status, pointer, pointer, pointer, pointer),
    "trainer_parameter": (text, pointer, size, pointer, pointer),
    "trainer_update": (status, pointer, c_double),
    "trainer_save": (status, pointer),
    "trainer_label": (text, pointer, int32),
    "trainer_unreadable": (text, pointer, size),
    "trainer_metric": (c_double, pointer, int32),
    "trainer_phase": (text, pointer),
}

lib = ctypes.CDLL(library_path())
for _name, (_result, *_arguments) in SIGNATURES.items():
    _function = getattr(lib, "saccade_" + _name)
    _function.restype, _function.argtypes = _result, _arguments
