import Agent
import CLI
import Desktop

PortalHelper.runIfAsked()
AgentProgram.runIfAsked()
Program.main()
