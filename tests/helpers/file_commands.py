"""The few commands of sh with which tests change files, in Python so that Windows has them too."""

import shutil

from helpers.systems import link


def run_file_commands(script, folder):
    """Commands are separated by ";" and words by spaces. Options are ignored."""
    for command in script.split(";"):
        match [word for word in command.split() if not word.startswith("-")]:
            case ["echo", text, output] if output.startswith(">"):
                mode = "ab" if output.startswith(">>") else "wb"
                with (folder / output.lstrip(">")).open(mode) as file:
                    file.write(f"{text}\n".encode())
            case ["touch", *names]:
                for name in names:
                    (folder / name).touch()
            case ["mkdir", *names]:
                for name in names:
                    (folder / name).mkdir(parents=True)
            case ["chmod", mode, *names]:
                for name in names:
                    (folder / name).chmod(int(mode, 8))
            case ["mv", source, destination]:
                (folder / source).rename(folder / destination)
            case ["ln", target, name]:
                link(folder / name, target)
            case ["rm" | "rmdir", *names]:
                for name in names:
                    path = folder / name
                    is_folder = path.is_dir() and not path.is_symlink()
                    shutil.rmtree(path) if is_folder else path.unlink()
            case words:
                assert words == ["true"], f"Unknown command: {command}"
