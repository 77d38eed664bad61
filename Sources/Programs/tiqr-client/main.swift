import Agent
import CLI
import Desktop
import Syncing

PortalHelper.runIfAsked()
AgentProgram.runIfAsked()
FolderProgram.runIfAsked()
Program.main()
