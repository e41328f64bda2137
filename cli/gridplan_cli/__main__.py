from gridplan_cli import main

raise SystemExit(main())
