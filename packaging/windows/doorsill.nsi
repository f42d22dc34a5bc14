; The per-user installer. installers/windows.py defines the names in capitals that are not set here.
; Chats, settings and keys lie outside the install folder, and nothing here touches them.
Target ${TARGET}
ManifestDPIAware true
RequestExecutionLevel user
SetCompressor /SOLID zlib
AllowSkipFiles off

; These signed copies must be named before any plugin is used.
!ifdef PLUGINS
  !addplugindir /${TARGET} "${PLUGINS}"
!endif

!include LogicLib.nsh
!include MUI2.nsh
!include WinMessages.nsh

!define UNINSTALL_KEY "Software\Microsoft\Windows\CurrentVersion\Uninstall\Doorsill"
!define CLASSES "Software\Classes"
!define BUNDLE_TYPE "Doorsill.mcpb"

!ifdef SIGN
  !finalize `${SIGN} "%1"` = 0
  !uninstfinalize `${SIGN} "%1"` = 0
!endif

Name "Doorsill"
OutFile "${OUTPUT}"
BrandingText "Doorsill ${VERSION}"
InstallDir "$LOCALAPPDATA\Programs\Doorsill"
InstallDirRegKey HKCU "${UNINSTALL_KEY}" "InstallLocation"

VIProductVersion "${NUMBERS}"
VIAddVersionKey "ProductName" "Doorsill"
VIAddVersionKey "FileDescription" "Doorsill Setup"
VIAddVersionKey "CompanyName" "The Doorsill project"
VIAddVersionKey "LegalCopyright" "MIT licence"
VIAddVersionKey "FileVersion" "${VERSION}"
VIAddVersionKey "ProductVersion" "${VERSION}"

!define MUI_ICON "${ICON}"
!define MUI_UNICON "${ICON}"
!define MUI_WELCOMEPAGE_TEXT "$(Welcome)"
!define MUI_FINISHPAGE_RUN "$INSTDIR\Doorsill.exe"
!define MUI_UNCONFIRMPAGE_TEXT_TOP "$(Removes)"
!insertmacro MUI_PAGE_WELCOME
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES

; The language follows the system, and the first is for every other one.
!insertmacro MUI_LANGUAGE "English"
LangString Welcome ${LANG_ENGLISH} "This installs Doorsill ${VERSION} for you alone, with a Start \
menu entry and the doorsill command.$\r$\n$\r$\nAn earlier version is replaced. Your chats, \
settings and keys are kept."
LangString Removes ${LANG_ENGLISH} "This removes Doorsill. Your chats, settings and keys are kept."
LangString CloseIt ${LANG_ENGLISH} "Doorsill is running. Close it, then choose Retry."
LangString Running ${LANG_ENGLISH} "Doorsill is running, so nothing was changed."
LangString Foreign ${LANG_ENGLISH} "$INSTDIR holds another program's files, so nothing was \
changed. Use another folder."

!insertmacro MUI_LANGUAGE "French"
LangString Welcome ${LANG_FRENCH} "Ceci installe Doorsill ${VERSION} pour vous uniquement, avec \
une entrée dans le menu Démarrer et la commande doorsill.$\r$\n$\r$\nUne version antérieure est \
remplacée. Vos conversations, vos réglages et vos clés sont conservés."
LangString Removes ${LANG_FRENCH} "Ceci supprime Doorsill. Vos conversations, vos réglages et vos \
clés sont conservés."
LangString CloseIt ${LANG_FRENCH} "Doorsill est ouvert. Fermez-le, puis choisissez Recommencer."
LangString Running ${LANG_FRENCH} "Doorsill est ouvert : rien n’a été modifié."
LangString Foreign ${LANG_FRENCH} "$INSTDIR contient les fichiers d’un autre programme : rien n’a \
été modifié. Choisissez un autre dossier."

; Windows lets nobody write to a library that a process has loaded.
!macro WaitUntilClosed
  ${DoWhile} ${FileExists} "$INSTDIR\runtime\${LIBRARY}"
    ClearErrors
    FileOpen $0 "$INSTDIR\runtime\${LIBRARY}" a
    ${IfNot} ${Errors}
      FileClose $0
      ${Break}
    ${EndIf}
    ${If} ${Cmd} `MessageBox MB_RETRYCANCEL|MB_ICONEXCLAMATION "$(CloseIt)" /SD IDCANCEL IDCANCEL`
      SetErrorLevel 2
      Abort "$(Running)"
    ${EndIf}
  ${Loop}
!macroend

; Setup replaces these names and the uninstaller deletes them, so they must not be someone else's.
; Either of two files marks the folder as ours, since a virus scanner may have taken one.
!macro RefuseForeignFiles
  ${IfNot} ${FileExists} "$INSTDIR\Doorsill.exe"
  ${AndIfNot} ${FileExists} "$INSTDIR\runtime\Lib\site-packages\doorsill\__init__.py"
    ${If} ${FileExists} "$INSTDIR\runtime"
    ${OrIf} ${FileExists} "$INSTDIR\LICENSE.txt"
    ${OrIf} ${FileExists} "$INSTDIR\THIRD-PARTY-LICENSES.txt"
    !ifndef __UNINSTALL__
    ${OrIf} ${FileExists} "$INSTDIR\Uninstall.exe"
    !endif
      SetErrorLevel 2
      Abort "$(Foreign)"
    ${EndIf}
  ${EndIf}
!macroend

!macro ChangePath ACTION
  nsExec::ExecToLog '"$INSTDIR\runtime\python.exe" -I "$INSTDIR\runtime\user_path.py" ${ACTION} "$INSTDIR\bin"'
  Pop $0
  SendMessage ${HWND_BROADCAST} ${WM_SETTINGCHANGE} 0 "STR:Environment" /TIMEOUT=2000
!macroend

!macro AnnounceFileTypes
  System::Call 'shell32::SHChangeNotify(i 0x08000000, i 0, p 0, p 0)'
!macroend

Section
  !insertmacro RefuseForeignFiles
  !insertmacro WaitUntilClosed
  SetOutPath "$INSTDIR"
  ; First, so that an install that is cut short is still known as ours.
  File "${APP}\Doorsill.exe"
  ; An old version's modules must not stay among the new ones.
  RMDir /r "$INSTDIR\runtime"
  File /r "${APP}\*"
  WriteUninstaller "$INSTDIR\Uninstall.exe"
  CreateShortcut "$SMPROGRAMS\Doorsill.lnk" "$INSTDIR\Doorsill.exe"
  !insertmacro ChangePath add

  WriteRegStr HKCU "${CLASSES}\${BUNDLE_TYPE}" "" "MCP bundle"
  WriteRegStr HKCU "${CLASSES}\${BUNDLE_TYPE}\DefaultIcon" "" "$INSTDIR\Doorsill.exe,0"
  WriteRegStr HKCU "${CLASSES}\${BUNDLE_TYPE}\shell\open\command" "" '"$INSTDIR\Doorsill.exe" "%1"'
  WriteRegStr HKCU "${CLASSES}\.mcpb\OpenWithProgids" "${BUNDLE_TYPE}" ""
  ; Another host that opens bundles stays the default.
  ReadRegStr $0 HKCR ".mcpb" ""
  ReadRegStr $1 HKCU "${CLASSES}\.mcpb" ""
  ${If} "$0$1" == ""
    WriteRegStr HKCU "${CLASSES}\.mcpb" "" "${BUNDLE_TYPE}"
  ${EndIf}
  !insertmacro AnnounceFileTypes

  WriteRegStr HKCU "${UNINSTALL_KEY}" "DisplayName" "Doorsill"
  WriteRegStr HKCU "${UNINSTALL_KEY}" "DisplayVersion" "${VERSION}"
  WriteRegStr HKCU "${UNINSTALL_KEY}" "DisplayIcon" "$INSTDIR\Doorsill.exe"
  WriteRegStr HKCU "${UNINSTALL_KEY}" "Publisher" "The Doorsill project"
  WriteRegStr HKCU "${UNINSTALL_KEY}" "InstallLocation" "$INSTDIR"
  WriteRegStr HKCU "${UNINSTALL_KEY}" "UninstallString" '"$INSTDIR\Uninstall.exe"'
  WriteRegStr HKCU "${UNINSTALL_KEY}" "QuietUninstallString" '"$INSTDIR\Uninstall.exe" /S'
  WriteRegDWORD HKCU "${UNINSTALL_KEY}" "EstimatedSize" ${KIBIBYTES}
  WriteRegDWORD HKCU "${UNINSTALL_KEY}" "NoModify" 1
  WriteRegDWORD HKCU "${UNINSTALL_KEY}" "NoRepair" 1
SectionEnd

Section "Uninstall"
  !insertmacro RefuseForeignFiles
  !insertmacro WaitUntilClosed
  !insertmacro ChangePath remove
  Delete "$SMPROGRAMS\Doorsill.lnk"

  DeleteRegKey HKCU "${CLASSES}\${BUNDLE_TYPE}"
  DeleteRegValue HKCU "${CLASSES}\.mcpb\OpenWithProgids" "${BUNDLE_TYPE}"
  DeleteRegKey /ifempty HKCU "${CLASSES}\.mcpb\OpenWithProgids"
  ReadRegStr $0 HKCU "${CLASSES}\.mcpb" ""
  ${If} $0 == "${BUNDLE_TYPE}"
    DeleteRegValue HKCU "${CLASSES}\.mcpb" ""
  ${EndIf}
  DeleteRegKey /ifempty HKCU "${CLASSES}\.mcpb"
  !insertmacro AnnounceFileTypes

  ; By name, in case the folder was shared with something else.
  RMDir /r "$INSTDIR\runtime"
  Delete "$INSTDIR\bin\doorsill.exe"
  RMDir "$INSTDIR\bin"
  Delete "$INSTDIR\LICENSE.txt"
  Delete "$INSTDIR\THIRD-PARTY-LICENSES.txt"
  Delete "$INSTDIR\Doorsill.exe"
  Delete "$INSTDIR\Uninstall.exe"
  RMDir "$INSTDIR"
  DeleteRegKey HKCU "${UNINSTALL_KEY}"
SectionEnd
