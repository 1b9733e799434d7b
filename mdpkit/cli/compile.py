"""`mdpkit compile`."""

import tempfile

import typer

from mdpkit.errors import InputError


def command() -> None:
    """Compile everything now, on all cores, so that no later run waits for it.

    The code goes to your cache folder, or to NUMBA_CACHE_DIR, and suits this kind of processor.
    """
    from mdpkit._native.cache import cache_folder
    from mdpkit.cli.rehearsals import rehearse_all

    folder = cache_folder()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(
            f"cannot write to {folder} ({error.strerror}); set NUMBA_CACHE_DIR to another folder"
        ) from None
    rehearse_all()
    typer.echo(f"The compiled code is in {folder}")
