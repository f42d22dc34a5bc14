/* Runs Doorsill in this process, so that the taskbar and the task manager know it by its name.
 * With WINDOW it is Doorsill.exe, which has no console. Without, it is bin\doorsill.exe. */
#define _WIN32_WINNT 0x0A00
#include <stdio.h>
#include <stdlib.h>
#include <wchar.h>
#include <windows.h>

#define ROOM 32768
#ifdef WINDOW
#define LEVELS_UP 1
#else
#define LEVELS_UP 2
#endif

/* Children start with python.exe, not pythonw.exe: Qt and the engine give it a console without a
 * window, and a server inherits that one instead of opening its own. */
static wchar_t START[] = L"import sys; sys.executable = sys.prefix + r'\\python.exe'; "
                         L"from doorsill.__main__ import main; main()";

static int explain(const wchar_t *library) {
    static wchar_t text[ROOM + 200];
    _snwprintf(text, ROOM + 199, L"Doorsill cannot load %ls (error %lu). Install it again.", library,
               GetLastError());
#ifdef WINDOW
    MessageBoxW(NULL, text, L"Doorsill", MB_ICONERROR);
#else
    fwprintf(stderr, L"%ls\n", text);
#endif
    return 1;
}

int wmain(int count, wchar_t **given) {
    static wchar_t path[ROOM];
    GetModuleFileNameW(NULL, path, ROOM - 100);
    for (int level = 0; level < LEVELS_UP; level++) {
        wchar_t *last = wcsrchr(path, L'\\');
        if (last) *last = 0;
    }
    wcscat(path, L"\\runtime");
    AddDllDirectory(path); /* Unlike PATH, no server inherits this. */
    wcscat(path, L"\\" LIBRARY);
    HMODULE python = LoadLibraryExW(path, NULL, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS);
    int (*run)(int, wchar_t **) = python ? (void *)GetProcAddress(python, "Py_Main") : NULL;
    wchar_t **arguments = calloc(count + 4, sizeof *arguments);
    if (!run || !arguments) return explain(path);

    arguments[0] = given[0];
    arguments[1] = L"-I";
    arguments[2] = L"-c";
    arguments[3] = START;
    for (int i = 1; i < count; i++) arguments[i + 3] = given[i];
    int status = run(count + 3, arguments);
#ifdef WINDOW
    /* What Python printed went nowhere. */
    if (status)
        MessageBoxW(NULL, L"Doorsill has stopped. To see why, run doorsill in a terminal.",
                    L"Doorsill", MB_ICONERROR);
#endif
    return status;
}
