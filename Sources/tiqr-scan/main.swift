import QRReader

ScanProgram.main()
