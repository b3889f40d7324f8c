; Windows puts this folder on every user's PATH, so the PATH itself is never rewritten.
!define COMMAND "$LOCALAPPDATA\Microsoft\WindowsApps\allstop.cmd"

!macro customInstall
  Push $0
  FileOpen $0 "${COMMAND}" w
  ; A batch file is read in the console's code page, which may not spell the user's name.
  StrCmp $INSTDIR "$LOCALAPPDATA\Programs\${APP_FILENAME}" 0 +3
    FileWrite $0 '@"%LOCALAPPDATA%\Programs\${APP_FILENAME}\resources\bin\allstop.cmd" %*$\r$\n'
    Goto +2
    FileWrite $0 '@"$INSTDIR\resources\bin\allstop.cmd" %*$\r$\n'
  FileClose $0
  Pop $0
!macroend

!macro customUnInstall
  Delete "${COMMAND}"
!macroend
