"""One object for each framework. None is imported before its library is."""

from segops._core.framework import HOMES, HOOKED, STACKING

HOMES |= {
    key: f"{__name__}.{home}"
    for key, home in {
        "cupy": "dlpack:CUPY",
        "dask": "dask:DASK",
        "dask_expr": "dask:DASK",
        "jax": "jax.framework:JAX",
        "jaxlib": "jax.framework:JAX",
        "keras": "keras:KERAS",
        "pandas": "columns:PANDAS",
        "polars": "columns:POLARS",
        "pyarrow": "columns:ARROW",
        "scipy": "sparse:SCIPY",
        "tensorflow": "tensorflow.framework:TENSORFLOW",
        "torch": "torch.framework:TORCH",
        "__dlpack__": "dlpack:DLPACK",
        "__arrow_c_array__": "columns:ARROW",
        "__arrow_c_stream__": "columns:ARROW",
    }.items()
}
HOOKED += ("torch",)
STACKING += ("tensorflow",)
