@"%~dp0..\runtime\bin\node.exe" "%~dp0..\cli\out\main\cli.js" %*
