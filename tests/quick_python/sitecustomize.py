"""Every Python that the tests start loads this file, which saves it repeated work.

The tests run the same modules and templates from hundreds of folders: clones, copies and zipapps.
Each would be compiled again in each. Here the result is kept for the run, and found by the text.
`test_copier_alone_builds_the_same_bytes` checks that an install is the same without this file.
"""

import _imp
import atexit
import builtins
import gc
import marshal
import os
import sys

BYTECODE = os.environ["TESTS_BYTECODE"]


def compiled(text, filename, compile_it):
    path = os.path.join(BYTECODE, _imp.source_hash(sys.hexversion, text).hex())
    if os.path.exists(path):
        with open(path, "rb") as file:
            code = marshal.loads(file.read())
        _imp._fix_co_filename(code, os.fspath(filename))  # as Python does for a moved .pyc
        return code
    code = compile_it()
    try:
        with open(f"{path}.{os.getpid()}", "wb") as file:
            file.write(marshal.dumps(code))
        os.replace(file.name, path)
    except OSError:  # Another process has just stored it, or a test forbids writing.
        pass
    return code


def compile_modules_once():
    plain = builtins.compile

    def compile(source, filename, mode, *args, **options):
        def compile_it():
            return plain(source, filename, mode, *args, **options)

        is_import = isinstance(source, bytes) and options.get("dont_inherit") and not args
        return compiled(source, filename, compile_it) if is_import else compile_it()

    builtins.compile = compile


def compile_templates_once():
    from jinja2 import nodes
    from jinja2.sandbox import SandboxedEnvironment  # the kind that Copier uses

    plain = SandboxedEnvironment.compile

    def compile(jinja, source, name=None, filename=None):
        text = ascii((source, name, jinja.keep_trailing_newline)).encode()
        return compiled(
            text, filename or "<template>", lambda: plain(jinja, source, name, filename)
        )

    def not_constant(*_):
        raise nodes.Impossible

    SandboxedEnvironment.compile = compile
    # Jinja would work out `'~' | expanduser` while compiling, and so keep one test's home folder.
    nodes.Filter.as_const = not_constant


class WhenCopierIsImported:
    """Most processes need no Jinja, and importing it takes time."""

    def find_spec(self, name, *_):
        if name == "copier._main":
            compile_templates_once()


compile_modules_once()
if "copier" in sys.modules:
    compile_templates_once()
else:
    sys.meta_path.insert(0, WhenCopierIsImported())

os.fsync = lambda _: None  # It waits for the disk, and matters only in a power cut.

# Looking for garbage, above all at exit, takes a quarter of a process that only imports Copier.
gc.set_threshold(100_000)
atexit.register(gc.freeze)
