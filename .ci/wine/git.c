// A git.exe for wine, which hands its work to the git of the machine. Git for Windows is in none of our registries.
// Wine's pipes are no Unix pipes, so the three streams go through files.
#include <stdio.h>
#include <string.h>
#include <windows.h>

static char *utf8(const wchar_t *text) {
  int size = WideCharToMultiByte(CP_UTF8, 0, text, -1, NULL, 0, NULL, NULL);
  char *bytes = malloc(size);
  WideCharToMultiByte(CP_UTF8, 0, text, -1, bytes, size, NULL, NULL);
  return bytes;
}

// Drive Z: is the machine's root. A path on it may be a whole word, or follow a `=`.
static char *for_unix(const wchar_t *word) {
  char *text = utf8(word), *path = strstr(text, "Z:");
  if (path && (path == text || path[-1] == '=')) {
    memmove(path, path + 2, strlen(path + 2) + 1);
    while ((path = strchr(path, '\\'))) *path = '/';
  }
  return text;
}

static void pour(HANDLE from, HANDLE to) {
  char chunk[1 << 14];
  for (DWORD size; ReadFile(from, chunk, sizeof chunk, &size, NULL) && size;) WriteFile(to, chunk, size, &size, NULL);
}

int wmain(int count, wchar_t **words, wchar_t **variables) {
  char **call = calloc(count + 4096, sizeof *call), **next = call;
  *next++ = "/bin/sh";
  *next++ = "-c";
  *next++ = "exec <\"$1\" >\"$2\" 2>\"$3\" && cd \"$4\" && shift 4 && exec env -i PATH=\"$PATH\" \"$@\"";
  *next++ = "git";

  wchar_t directory[4096], name[4096];
  HANDLE streams[3];
  GetEnvironmentVariableW(L"TEMP", directory, ARRAYSIZE(directory));
  for (int stream = 0; stream < 3; stream++) {
    swprintf(name, ARRAYSIZE(name), L"%ls\\git-%lu-%d", directory, GetCurrentProcessId(), stream);
    streams[stream] = CreateFileW(name, GENERIC_READ | GENERIC_WRITE, 0, NULL, CREATE_ALWAYS, FILE_FLAG_DELETE_ON_CLOSE, NULL);
    *next++ = for_unix(name);
  }
  GetCurrentDirectoryW(ARRAYSIZE(directory), directory);
  *next++ = for_unix(directory);
  for (; *variables; variables++)
    if (!wcsncmp(*variables, L"GIT_", 4) || !wcsncmp(*variables, L"HOME=", 5)) *next++ = for_unix(*variables);
  *next++ = "git";
  for (int word = 1; word < count; word++) *next++ = for_unix(words[word]);

  pour(GetStdHandle(STD_INPUT_HANDLE), streams[0]);
  LONG(WINAPI * spawn)(char **, int) = (void *)GetProcAddress(GetModuleHandleA("ntdll"), "__wine_unix_spawnvp");
  LONG status = spawn(call, TRUE);
  pour(streams[1], GetStdHandle(STD_OUTPUT_HANDLE));
  pour(streams[2], GetStdHandle(STD_ERROR_HANDLE));
  return status;
}
